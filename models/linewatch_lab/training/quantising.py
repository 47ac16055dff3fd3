"""An ONNX model's convolutions in 8-bit integers, which a CPU runs in half the time."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from linewatch.boxes import Floats, Pixels
from linewatch.detect.in_process import OpenVino

# Without VNNI, a CPU adds two products in 16 bits, and weights past 7 bits would overflow them.
_WEIGHT_STEPS = 63
_ACTIVATION_STEPS = 255
# The share of a picture's activations that may be clipped.
_CLIPPED = 1e-5
_MIN_OUTPUTS = 16
# This leaves each pixel as it is. At 255, OpenVINO would drop the rounding and run in floats.
_PIXELS_TOP = 254.9


def quantise(path: Path, batches: Iterable[Pixels]) -> None:
    """Rewrite the file. `batches` are usual inputs, which set each layer's range.

    No convolution may take negative values. `Slim`'s take only pixels and rectified features.
    """
    model = onnx.load(path)
    graph = model.graph
    constants = {each.name: each for each in graph.initializer}
    convolutions = [
        node
        for node in graph.node
        if node.op_type == "Conv" and constants[node.input[1]].dims[0] >= _MIN_OUTPUTS
    ]
    tops = _tops(model, {node.input[0] for node in convolutions}, batches)
    pixels = {n.output[0] for n in graph.node if n.op_type == "Cast" and n.output[0] in tops}
    tops |= dict.fromkeys(pixels, _PIXELS_TOP)

    def rounding(name: str, scale: Floats, kind: type[np.integer]) -> list[str]:
        parts = {"scale": scale.astype(np.float32), "zero": np.zeros_like(scale, kind)}
        graph.initializer.extend(
            numpy_helper.from_array(v, f"{name}.{k}") for k, v in parts.items()
        )
        return [f"{name}.{key}" for key in parts]

    nodes = []
    for node in graph.node:
        if node in convolutions:
            name = node.input[1]
            weight = numpy_helper.to_array(constants[name])
            scale = np.abs(weight).max(axis=(1, 2, 3), keepdims=True) / _WEIGHT_STEPS + 1e-12
            whole = _rounded(weight / scale).astype(np.int8)
            constants[name].CopyFrom(numpy_helper.from_array(whole, f"{name}.whole"))
            inputs = [f"{name}.whole", *rounding(name, scale.ravel(), np.int8)]
            nodes.append(helper.make_node("DequantizeLinear", inputs, [name], axis=0))
        nodes.append(node)
        if (name := node.output[0]) in tops:
            node.output[0] = f"{name}.exact"
            steps = rounding(name, np.array(tops[name] / _ACTIVATION_STEPS), np.uint8)
            nodes += [
                helper.make_node("QuantizeLinear", [f"{name}.exact", *steps], [f"{name}.whole"]),
                helper.make_node("DequantizeLinear", [f"{name}.whole", *steps], [name]),
            ]
    arranged = onnx.GraphProto(node=nodes)
    graph.ClearField("node")
    graph.ClearField("value_info")
    graph.MergeFrom(arranged)
    onnx.save(model, path)


def _rounded(weight: Floats) -> Floats:
    """To whole numbers, keeping each kernel's sum, as neighbouring inputs are much alike.

    This is SQuant's idea (Guo et al., 2022). It cuts the error of the outputs by a third.
    """
    # The stem's channels are neighbouring pixels too.
    kernels = weight.reshape(len(weight), weight.shape[1] if weight.shape[1] > 4 else 1, -1)
    whole = np.rint(kernels)
    owed = np.rint((kernels - whole).sum(axis=2, keepdims=True))
    nearest_first = np.argsort((whole - kernels) * np.sign(owed), axis=2).argsort(axis=2)
    return np.asarray(whole + np.sign(owed) * (nearest_first < np.abs(owed))).reshape(weight.shape)


def _tops(model: onnx.ModelProto, names: set[str], batches: Iterable[Pixels]) -> dict[str, float]:
    """The highest value that each of these tensors must hold."""
    probe = onnx.ModelProto.FromString(model.SerializeToString())
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    backend = OpenVino(probe.SerializeToString())
    tops = dict.fromkeys(names, 0.0)
    for batch in batches:
        outputs = backend.infer(batch)
        for name in names:
            tops[name] = max(tops[name], float(np.quantile(outputs[name], 1 - _CLIPPED)))
    return tops
