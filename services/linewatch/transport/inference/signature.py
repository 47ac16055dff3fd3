"""An ONNX file's inputs and outputs, as the Open Inference Protocol describes them."""

from collections.abc import Iterable
from typing import NamedTuple

import onnx
from google.protobuf.message import DecodeError

from linewatch.errors import LinewatchError

_DATATYPES = {"FLOAT": "FP32", "FLOAT16": "FP16", "DOUBLE": "FP64"}


class Tensor(NamedTuple):
    """A side of any size is -1."""

    name: str
    datatype: str
    shape: list[int]


def signature(model: bytes) -> tuple[list[Tensor], list[Tensor]]:
    try:
        graph = onnx.load_model_from_string(model).graph
    except DecodeError as error:
        raise LinewatchError("The station's model is not a valid ONNX file.") from error
    inputs = _tensors(graph.input)
    if [(each.name, each.datatype) for each in inputs] != [("images", "UINT8")]:
        raise LinewatchError("The station's model must have one input, `images`, of uint8.")
    return inputs, _tensors(graph.output)


def _tensors(values: Iterable[onnx.ValueInfoProto]) -> list[Tensor]:
    tensors = []
    for value in values:
        kind = onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type)
        shape = [side.dim_value or -1 for side in value.type.tensor_type.shape.dim]
        tensors.append(Tensor(value.name, _DATATYPES.get(kind, kind), shape))
    return tensors
