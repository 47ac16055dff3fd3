# For your own photos: add --data DATASET.
version: 1
question: Is the large model worth it?
fixed:
  budget: 600 steps
grid:
  model: [slim, linewatch, yolo26n, yolo26m]
quick:
  fixed:
    budget: 150 steps
