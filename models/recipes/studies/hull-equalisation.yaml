# The hull paper's table 6.
version: 1
question: Does histogram equalisation help?
repeats: 1
score: map50
fixed:
  data: hulls
  render: {train: 6000, val: 350, test: 1000}
  upright: true
  budget: 500 epochs
  batch: 16
  model: yolov8x
grid:
  preprocess: [none, equalise]
  resolution: [1280, 2048]
quick:
  repeats: 3
  fixed:
    render: {train: 80, val: 8, test: 40, side_px: 128}
    model: slim
    classes: merged
    budget: 60 steps
    batch: 4
    resolution: 128
  grid:
    preprocess: [none, equalise]
