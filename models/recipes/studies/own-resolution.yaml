# For your own photos: add --data DATASET.
version: 1
question: What resolution is enough?
fixed:
  budget: 600 steps
grid:
  resolution: [320, 640, 1280]
quick:
  fixed:
    budget: 150 steps
