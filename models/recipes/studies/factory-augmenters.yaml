# The factory paper uses its 13 augmenters only together. Here each is also tried alone.
version: 1
question: Which augmenters help with few photos of a workpiece that resembles its background?
fixed:
  data: materials
  render: {train: 40, val: 15, test: 45}
  only: red
  augment: false
  model: yolov8n
  resolution: 640
  budget: 10000 steps
  batch: 16
grid:
  augmenters: [none, contrast, grid-blend, grey-blend, motion-blur, solarize, rotation, shear, clahe, canny,
    flip, elastic, scale, gaussian-blur, all]
quick:
  repeats: 2
  fixed:
    render: {train: 40, val: 5, test: 30, side_px: 96}
    model: slim
    resolution: 96
    budget: 100 steps
    batch: 4
    images: 10
