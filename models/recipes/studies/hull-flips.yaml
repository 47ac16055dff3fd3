# The hull paper's table 5.
version: 1
question: Do flipped copies help?
repeats: 1
fixed:
  data: hulls
  render: {train: 6000, val: 350, test: 1000}
  upright: true
  batch: 16
  model: yolov8x
  augment: false
  copies: 1
  budget: 187500 steps
grid:
  augmenters: [none, flip]
  resolution: [640, 1280, 2048]
quick:
  repeats: 3
  fixed:
    render: {train: 20, val: 8, test: 40, side_px: 128}
    model: slim
    classes: merged
    budget: 60 steps
    batch: 4
    resolution: 128
  grid:
    augmenters: [none, flip]
