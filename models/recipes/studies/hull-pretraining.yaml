# The hull paper's tables 7 and 8. One class of rendered rods stands for its rendered hulls, and
# another renderer's seven classes for its photos. Use --data for real ones.
version: 1
question: Does pre-training on rendered frames help?
repeats: 1
fixed:
  data: hulls
  render: {train: 6000, val: 350, test: 1000}
  upright: true
  budget: 500 epochs
  batch: 16
  model: yolov8x
  resolution: 2048
grid:
  start: [scratch, rods]
quick:
  repeats: 3
  fixed:
    render: {train: 80, val: 8, test: 40, side_px: 128}
    classes: merged
    model: slim
    budget: 150 steps
    batch: 4
    resolution: 128
  grid:
    # The default is the shipped `rods` detector, which has seen only rendered rods.
    start: [scratch, default]
