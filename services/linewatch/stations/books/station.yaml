version: 1
name: books
detect:
  method: ladder
  model: locator.onnx
  tracer: reader.onnx
  classes: [mark, fold, spine]
quality:
  title:
    signatures: 20
    step: 0.04
