# Sheared fuel-rod hulls in a heap. Raises `oversize` for a long hull, a head or large waste.
version: 1
name: hulls
preprocess:
  # Past about 3 px of blur, hulls end to end can no longer be told from a long one.
  min_sharpness: 0.27
detect:
  model: detector.onnx
  tracer: tracer.onnx
  classes: [normal, deformed, pinched, smashed, spring, waste, head]
  confidence: 0.47
  zoom:
    classes: [normal]
measure:
  # mm_per_px: 1.25
  oversize:
    classes: [normal, deformed, pinched, smashed]
    bulky_classes: [waste, head]
    # A normal hull is taken to be 35 x 10 mm, 3.5 widths long.
    max_aspect: 5.9
    min_ratio: 1.7
    # max_length_mm: 60
