# Any one kind of elongated part, among debris. Raises `oversize` for one far longer than the rest.
version: 1
name: rods
preprocess:
  backlit: true
detect:
  model: detector.onnx
  tracer: tracer.onnx
  classes: [rod]
  confidence: 0.45
  zoom:
    classes: [rod]
measure:
  # mm_per_px: 0.5
  oversize:
    classes: [rod]
    # max_length_mm: 30
