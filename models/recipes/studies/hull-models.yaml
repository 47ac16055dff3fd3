# The hull paper's table 2, at 640 px. YOLOv7 and YOLO-NAS are not in ultralytics' trainer.
version: 1
question: Which family and size of model finds hulls best?
repeats: 1
fixed:
  data: hulls
  render: {train: 6000, val: 350, test: 1000}
  upright: true
  budget: 500 epochs
  batch: 16
  resolution: 640
grid:
  model: [linewatch, yolov5x, yolov6l, yolov8m, yolov8l, yolov8x, yolov9e, yolov10x, yolo11x,
    fasterrcnn-resnet101, rtdetr-l, rtdetr-x]
quick:
  # Only enough to show that the smallest of each family trains and is scored.
  fixed:
    render: {train: 4, val: 1, test: 2, side_px: 128}
    resolution: 128
    start: scratch
    budget: 2 steps
    batch: 2
  grid:
    model: [slim, yolov5n, yolov6n, yolov8n, yolov9t, yolov10n, yolo11n, yolo12n, yolo26n,
      fasterrcnn-resnet18, rtdetr-l, ssdlite-mobilenet]
