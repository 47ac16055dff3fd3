# The book paper's table 4. YOLOv4, YOLOv7 and YOLOv5s-b are not in ultralytics or torchvision.
version: 1
question: Does DYNet find a book's marks better than one-stage detectors do?
repeats: 1
score: mark_f1
fixed:
  data: books
  render: {train: 7000, val: 2000, test: 3342}
  upright: true
  resolution: 416
  budget: 12000 steps
  batch: 16
grid:
  model: [ssd-vgg16, yolov3, yolov5s, dynet, linewatch]
quick:
  # Only enough to show that each trains and is scored.
  fixed:
    render: {train: 2, val: 1, test: 1}
    start: scratch
    budget: 1 step
    batch: 2
  grid:
    model: [ssd-vgg16, yolov3-tiny, yolov5s, dynet-eighth, slim]
