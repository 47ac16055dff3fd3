# The hull paper's tables 3 and 4. Rendered rods stand for its rendered hulls, and another
# renderer's hulls for its photos. Use --data for real ones.
version: 1
question: How much is lost by training on rendered frames alone?
repeats: 1
score: map50
fixed:
  data: hulls
  render: {train: 6000, val: 350, test: 1000}
  upright: true
  budget: 500 epochs
  batch: 16
  classes: merged
  model: yolov8x
  resolution: 2048
grid:
  train_on: [data, rods]
quick:
  repeats: 3
  fixed:
    render: {train: 80, val: 8, test: 40, side_px: 128}
    model: slim
    budget: 60 steps
    batch: 4
    resolution: 128
