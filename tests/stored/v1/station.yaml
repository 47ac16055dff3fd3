version: 1
name: line-3
capture: {bit_depth: 12}
preprocess:
  region: {x_px: 8, y_px: 8, width_px: 144, height_px: 104}
  steps: [{step: clahe, tiles: 4}]
detect:
  model: detector.onnx
  classes: [normal, spring]
  confidence: 0.47
  zoom: {classes: [normal]}
measure:
  mm_per_px: 1.25
  oversize: {classes: [normal], max_length_mm: 60}
  counts: [{min: 1, max: 2500}]
  forbidden_classes: [spring]
