# Gathered books of the demo's title. `linewatch teach` writes a station like this for another.
version: 1
name: books
preprocess:
  unlit: true
detect:
  method: ladder
  model: locator.onnx
  tracer: reader.onnx
  classes: [mark, fold, spine]
quality:
  # Sizes are shares of the spine's length.
  title:
    signatures: 20
    start: 0.12
    step: 0.045
    run: 12
    first_fold: top
    mark_length: 0.04
