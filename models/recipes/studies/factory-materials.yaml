# The factory paper's figures 7 to 11 and table 2: a model for each material, 90 in all.
version: 1
question: Are materials that resemble the background found less well, and do more photos help?
repeats: 1
fixed:
  data: materials
  render: {train: 120, val: 15, test: 45}
  classes: alone
  augmenters: all
  resolution: 640
  budget: 100 epochs
  batch: 16
grid:
  images: [40, 80, 120]
  model: [yolov8n, yolov8x]
quick:
  repeats: 2
  fixed:
    render: {train: 40, val: 5, test: 30, side_px: 96}
    augmenters: none
    model: slim
    resolution: 96
    budget: 16 epochs
    batch: 8
  grid:
    classes: [alone]
