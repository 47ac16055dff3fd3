"""Where a model looks: layer-wise relevance propagation through the ONNX file that is deployed."""
