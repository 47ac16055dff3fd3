"""Following relevance back through an ONNX graph, from one of its outputs to the pixels."""

import copy

import numpy as np
import onnx
from onnx import numpy_helper

from linewatch.boxes import Floats, Pixels
from linewatch.detect.in_process import OpenVino
from linewatch.transport.inference.unquantising import unquantised
from linewatch_lab.explanation.rules import Array, Step, hand_down, passes_through

# These give places, sizes and yes or no. Their outputs are not made of the picture's evidence.
_BOOKKEEPING = {"Equal", "Greater", "Less", "NonZero", "Shape", "TopK"}
# As in SiLU and attention, a gate only weighs what it is multiplied with.
_GATES = {"HardSigmoid", "Sigmoid", "Softmax"}
_PRODUCTS = {"Mul", "MatMul"}
_GREY = 114


class _Layers(OpenVino):
    def infer(self, images: Pixels) -> dict[str, Array]:
        """The request's own buffers, since copies of every layer would double the memory."""
        outputs = self._model.create_infer_request().infer(images, share_outputs=True)
        return {name: array for port, array in outputs.items() for name in port.names}


class Graph:
    def __init__(self, onnx_file: bytes, output: str, shown: tuple[str, ...] = ()) -> None:
        """Relevance starts at `output`. `run` also gives the tensors in `shown`."""
        model = onnx.load_from_string(unquantised(onnx_file))  # rounding has no slope to follow
        self._output, self._opset = output, model.opset_import[0].version
        self._constants = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
        self._path: list[tuple[onnx.NodeProto, list[int]]] = []
        wanted = {output}
        for node, live in reversed(_live_nodes(model.graph)):
            if wanted & set(node.output):
                self._path.append((node, live))
                wanted |= {node.input[place] for place in live}
        self._choices = [node.input[0] for node in model.graph.node if node.op_type == "NonZero"]
        read = (node for node, live in self._path if not passes_through(node, live))
        kept = {name for node in read for name in node.input} | {output, *shown, *self._choices}
        self._live = wanted & kept
        del model.graph.output[:]
        names = sorted(kept - {"", "images", *self._constants})
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        onnx.helper.set_model_props(model, {"precision": "f32"})
        self._model, self._network = model, _Layers(model.SerializeToString())

    def run(self, images: Pixels) -> tuple[Array, dict[str, Array]]:
        """The output for a batch of one, and the tensors that `relevance` needs.

        Those that carry evidence are given as their change from a plain grey picture.
        """
        tensors = self._constants | {"images": images} | self._network.infer(images)
        output, grey = tensors[self._output].copy(), np.full_like(images, _GREY)
        plain = {"images": grey} | self._looking_at_the_same_cells(tensors).infer(grey)
        for name in self._live:
            tensors[name] = np.subtract(tensors[name], plain[name], dtype=np.float32)
        return output, tensors

    def _looking_at_the_same_cells(self, tensors: dict[str, Array]) -> _Layers:
        """Our heads run only where something is proposed, and on grey nothing would be."""
        if not self._choices:
            return self._network
        model = copy.deepcopy(self._model)
        for node in model.graph.node:
            if (name := node.output[0]) in self._choices:
                chosen = numpy_helper.from_array(tensors[name])
                node.CopyFrom(onnx.helper.make_node("Constant", [], [name], value=chosen))
        return _Layers(model.SerializeToString())

    def relevance(self, tensors: dict[str, Array], start: Floats, gamma: float) -> Floats:
        """Each pixel's part of `start`, which has the output's shape. The parts sum to it."""
        held: dict[str, Array] = {self._output: start}
        for node, live in self._path:
            above = [held.pop(name, None) for name in node.output]
            if not any(part is not None and part.any() for part in above):
                continue
            inputs = [tensors.get(name) for name in node.input]
            below = hand_down(Step(node, inputs, live, gamma, self._opset), above)
            for place, part in zip(live, below, strict=True):
                name = node.input[place]
                held[name] = held[name] + part if name in held else part
        pixels: Floats = held["images"][0].sum(axis=-1)
        return pixels


def _live_nodes(graph: onnx.GraphProto) -> list[tuple[onnx.NodeProto, list[int]]]:
    """Each node that carries evidence, and the places where it takes that in."""
    live = {"images"}
    gates: set[str] = set()
    nodes = []
    for node in graph.node:
        places = [place for place, name in enumerate(node.input) if name in live]
        if not places or node.op_type in _BOOKKEEPING:
            continue
        if node.op_type in _PRODUCTS:
            places = [place for place in places if node.input[place] not in gates] or places
        elif node.op_type in _GATES or (node.op_type == "Transpose" and node.input[0] in gates):
            gates.update(node.output)
        live.update(node.output)
        nodes.append((node, places))
    return nodes
