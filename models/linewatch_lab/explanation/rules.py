"""How each kind of ONNX node hands the relevance of its outputs to its inputs, losing none.

An input's share is its part of the output's change from a reference picture (Montavon et al.,
2019: LRP-0 and LRP-gamma, about a root point). Biases cancel in that change, so they take none.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator
from torch import Tensor
from torch.nn import functional

from linewatch.errors import LinewatchError

Array = NDArray[Any]

_UNCHANGED = {
    "Add", "BatchNormalization", "Cast", "Clip", "Div", "HardSwish", "Identity", "LeakyRelu",
    "Mul", "Relu", "Sigmoid", "Sub",
}  # fmt: skip
_MOVES = {
    "Concat", "Expand", "Flatten", "Gather", "Pad", "Reshape", "Slice", "Split", "Squeeze",
    "Transpose", "Unsqueeze",
}  # fmt: skip
_TINY = 1e-12


@dataclass(frozen=True)
class Step:
    """One node as it ran. `live` are the places of the inputs that can take relevance.

    `gamma` favours the inputs that pull the way the output went. It calms a heat map, but spreads
    it over what is merely there.
    """

    node: onnx.NodeProto
    inputs: list[Array | None]
    live: list[int]
    gamma: float
    opset: int

    def tensor(self, place: int) -> Tensor:
        return torch.from_numpy(np.require(self.inputs[place], np.float32, "W"))

    def setting(self, name: str, default: Any) -> Any:
        found = (a for a in self.node.attribute if a.name == name)
        return next(map(onnx.helper.get_attribute_value, found), default)


def passes_through(node: onnx.NodeProto, live: list[int]) -> bool:
    """Whether relevance goes to one input as it is, whatever that input holds."""
    return node.op_type in _UNCHANGED and len(live) == 1


def hand_down(step: Step, relevances: list[Array | None]) -> list[Array]:
    """The relevance of each live input, from that of each output."""
    kind = step.node.op_type
    if kind in _MOVES:
        return _moved(step, relevances)
    relevance = torch.as_tensor(relevances[0])
    if kind in {"Conv", "MatMul", "Gemm"} and len(step.live) == 1:
        return [_weighed(step, relevance).numpy()]
    if passes_through(step.node, step.live):
        return [relevance.numpy()]
    if kind == "Add":
        return [part.numpy() for part in _summed(step, relevance)]
    if kind in {"MaxPool", "Resize"}:
        values = step.tensor(0).requires_grad_()
        copies = _copies(step, values, relevance.shape)
        return [_back(copies, values, relevance).numpy()]
    raise LinewatchError(f"explain cannot follow this model: it has a {kind} layer.")


def _back(outputs: Tensor, inputs: Tensor, weights: Tensor) -> Tensor:
    """Handed `weights` directly, autograd would import SymPy to check them, which takes 0.7 s."""
    return torch.autograd.grad(outputs.flatten() @ weights.flatten(), inputs)[0]


def _copies(step: Step, values: Tensor, shape: torch.Size) -> Tensor:
    if step.node.op_type == "Resize":
        resized: Tensor = functional.interpolate(values, shape[2:])
        return resized
    window = step.setting("kernel_shape", None), step.setting("strides", 1)
    pooled: Tensor = functional.max_pool2d(values, *window, step.setting("pads", [0] * 4)[:2])
    return pooled


def _moved(step: Step, relevances: list[Array | None]) -> list[Array]:
    """The node is run on its inputs' serial numbers, which tells where each output came from."""
    feeds = {n: a for n, a in zip(step.node.input, step.inputs, strict=True) if a is not None}
    names = [step.node.input[place] for place in step.live]
    if step.node.op_type == "Concat":
        feeds = {name: np.zeros(array.shape, np.int32) for name, array in feeds.items()}
    starts = np.cumsum([1, *(feeds[name].size for name in names)])
    for name, start, end in zip(names, starts, starts[1:], strict=False):
        feeds[name] = np.arange(start, end, dtype=np.int32).reshape(feeds[name].shape)
    origins = ReferenceEvaluator(step.node, opsets={"": step.opset}).run(None, feeds)
    total = np.zeros(starts[-1], np.float32)
    for origin, relevance in zip(origins, relevances, strict=True):
        if relevance is not None:
            np.add.at(total, np.asarray(origin, np.intp).ravel(), relevance.ravel())
    parts = np.split(total, starts[:-1])[1:]
    return [part.reshape(feeds[name].shape) for name, part in zip(names, parts, strict=True)]


def _weighed(step: Step, relevance: Tensor) -> Tensor:
    layer, weights = _layer(step), step.tensor(1 - step.live[0])
    values = step.tensor(step.live[0]).requires_grad_()
    total = layer(values, weights)
    if step.gamma:
        total = total.addcmul(
            total.detach().sign(), layer(values.abs(), weights.abs() * step.gamma)
        )
    shares = (relevance / total.detach()).nan_to_num_(0, 0, 0)
    return _back(total, values, shares).mul_(values.detach())


def _summed(step: Step, relevance: Tensor) -> list[Tensor]:
    terms = [step.tensor(place) for place in step.live]
    sense = torch.tensor(1.0).copysign(terms[0] + terms[1])
    claims = [term + sense * (step.gamma * term.abs() + _TINY) for term in terms]
    return [(relevance * claim / (claims[0] + claims[1])) for claim in claims]


def _layer(step: Step) -> Callable[[Tensor, Tensor], Tensor]:
    if step.node.op_type == "Conv":
        geometry = step.setting("strides", 1), step.setting("pads", [0] * 4)[:2]
        spread = step.setting("dilations", 1), step.setting("group", 1)
        return lambda x, w: functional.conv2d(x, w, None, *geometry, *spread)
    if step.live[0] == 1:
        return lambda x, w: w @ x
    return lambda x, w: x @ (w.T if step.setting("transB", 0) else w)
