"""A quantised model as a float one, for a GPU.

TensorRT takes only symmetric int8, and ONNX Runtime has no integer convolution on CUDA.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_QUANTISE, _DEQUANTISE = "QuantizeLinear", "DequantizeLinear"
Constants = dict[str, NDArray[Any]]


def unquantised(content: bytes) -> bytes:
    """Weights keep their rounded values. Activations keep their range, and lose their rounding."""
    model = onnx.load_from_string(content)
    graph = model.graph
    if not any(node.op_type == _DEQUANTISE for node in graph.node):
        return content
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    nodes, clipped = [], set()
    for node in graph.node:
        source, result = next(iter(node.input), ""), node.output[0]
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[result] = numpy_helper.to_array(node.attribute[0].t)
        elif node.op_type in {_QUANTISE, _DEQUANTISE} and source in constants:
            constants[result] = _folded(node, constants)
        elif node.op_type == _QUANTISE:
            scale, zero = _scale_and_zero(node, constants)
            limits = np.iinfo(zero.dtype)
            ends = {f"{result}/low": limits.min, f"{result}/high": limits.max}
            for name, end in ends.items():
                constants[name] = np.array((end - zero.item()) * scale.item(), scale.dtype)
            nodes.append(helper.make_node("Clip", [source, *ends], [result]))
            clipped.add(result)
        elif node.op_type == _DEQUANTISE and source in clipped:
            nodes.append(helper.make_node("Identity", [source], [result]))
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input} | {each.name for each in graph.output}
    kept = [numpy_helper.from_array(constants[name], name) for name in constants if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return bytes(model.SerializeToString())


def _scale_and_zero(node: onnx.NodeProto, constants: Constants) -> tuple[NDArray[Any], ...]:
    _, scale, zero, *_ = *node.input, ""
    return constants[scale], constants[zero] if zero else np.zeros((), np.uint8)


def _folded(node: onnx.NodeProto, constants: Constants) -> NDArray[Any]:
    values = constants[node.input[0]]
    axis = next((each.i for each in node.attribute if each.name == "axis"), 1)
    shape = [-1 if side == axis % values.ndim else 1 for side in range(values.ndim)]
    scale, zero = (each.reshape(shape) for each in _scale_and_zero(node, constants))
    if node.op_type == _DEQUANTISE:
        return np.asarray((values.astype(np.int64) - zero) * scale, scale.dtype)
    limits = np.iinfo(zero.dtype)
    return np.asarray(np.clip(np.rint(values / scale) + zero, limits.min, limits.max), zero.dtype)
