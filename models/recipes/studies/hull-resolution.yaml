# The hull paper's table 2 and figure 5.
version: 1
question: How much does resolution matter for small, crowded parts?
repeats: 1
fixed:
  data: hulls
  render: {train: 6000, val: 350, test: 1000}
  upright: true
  budget: 500 epochs
  batch: 16
grid:
  resolution: [640, 1280, 2048]
  model: [linewatch, yolov8x, yolov10x, yolo11x]
quick:
  repeats: 3
  fixed:
    render: {train: 80, val: 8, test: 40, side_px: 128}
    model: slim
    classes: merged
    budget: 60 steps
    batch: 4
  grid:
    resolution: [64, 96, 128]
