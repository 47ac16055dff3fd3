# The factory paper's figure 11, for one of its hard materials, with repeats and equal steps.
version: 1
question: How many photos does a red workpiece in a red factory need?
fixed:
  data: materials
  render: {train: 120, val: 15, test: 45}
  only: red
  augmenters: all
  resolution: 640
  budget: 10000 steps
  batch: 16
grid:
  images: [40, 80, 120]
  model: [yolov8n, yolov8x]
quick:
  fixed:
    render: {train: 40, val: 5, test: 30, side_px: 96}
    augmenters: none
    model: slim
    resolution: 96
    budget: 100 steps
    batch: 4
  grid:
    images: [3, 10, 40]
