# A sorting line for rendered discs. One whole, drilled or slotted disc passes, and nothing else.
version: 1
name: workpieces
capture:
  colour: true
preprocess:
  min_sharpness: 0.19
detect:
  model: detector.onnx
  classes: [drilled, slotted, blank, cracked]
  confidence: 0.5
  scale: 0.45
measure:
  counts:
    - {min: 1, max: 1}
  forbidden_classes: [blank, cracked]
  doubt:
    # This model is very sure of good discs, so a little doubt already tells of a crack.
    min_confidence: 0.9
    max_rival_share: 0.03
