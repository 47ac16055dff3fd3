network: reader
model: ../../services/linewatch/stations/books/reader.onnx
seed: 12
steps: 4500
batch: 5
rate: 0.004
uses: 3
