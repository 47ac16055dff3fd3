# For your own photos: add --data DATASET.
version: 1
question: Does pre-training on rendered frames help?
fixed:
  model: slim
  render: {train: 200, val: 1, test: 1, side_px: 320}
  budget: 600 steps
grid:
  start: [scratch, rods, materials]
quick:
  fixed:
    budget: 150 steps
