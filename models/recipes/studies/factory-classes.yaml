# The factory paper's figures 14 and 15, against 9 and 10.
version: 1
question: Is one model for all 15 materials as good as one for each?
repeats: 1
fixed:
  data: materials
  render: {train: 120, val: 15, test: 45}
  augmenters: all
  resolution: 640
  budget: 100 epochs
  batch: 16
grid:
  classes: [alone, together]
  model: [yolov8n, yolov8x]
quick:
  repeats: 2
  fixed:
    render: {train: 40, val: 5, test: 30, side_px: 96}
    augmenters: none
    model: slim
    resolution: 96
    # In epochs, so that one model for all gets as many steps as the 15 others together.
    budget: 16 epochs
    batch: 8
  grid:
    classes: [alone, together]
