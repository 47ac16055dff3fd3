# For your own photos: add --data DATASET.
version: 1
question: Is the large model worth it?
fixed:
  budget: 600 steps
grid:
  model: [slim, mobilenetv4_conv_small, resnet18]
quick:
  fixed:
    budget: 150 steps
