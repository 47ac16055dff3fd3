# Sheared fuel-rod hulls in a heap. Raises `oversize` for a long hull, a head or large waste.
version: 1
name: hulls
detect:
  model: detector.onnx
  tracer: tracer.onnx
  classes: [normal, deformed, pinched, smashed, spring, waste, head]
  confidence: 0.5
  zoom:
    classes: [normal]
measure:
  # mm_per_px: 1.25
  oversize:
    classes: [normal, deformed, pinched, smashed]
    bulky_classes: [waste, head]
    # A normal hull is taken to be 35 x 10 mm, 3.5 widths long.
    max_aspect: 5.7
    # max_length_mm: 60
