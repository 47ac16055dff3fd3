network: locator
model: ../../services/linewatch/stations/books/locator.onnx
seed: 31
steps: 10000
batch: 8
rate: 0.005
uses: 4
