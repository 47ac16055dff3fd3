network: locator
model: ../../services/linewatch/stations/books/locator.onnx
seed: 11
steps: 3600
batch: 8
rate: 0.005
uses: 4
