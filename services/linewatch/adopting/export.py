"""What an ultralytics ONNX export says of itself, and how its graph ends."""

import ast
from dataclasses import dataclass
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from linewatch.bounded import read_bounded
from linewatch.errors import LinewatchError
from linewatch.station.loading import MAX_MODEL_BYTES

# Those of `predict`.
CONFIDENCE, IOU = 0.25, 0.7
_HOW = "Export it with: yolo export model=best.pt format=onnx"


@dataclass(frozen=True)
class Ending:
    """`head` describes every anchor. What follows it in the graph keeps a capped list."""

    head: str
    has_corners: bool = False
    confidence: float = CONFIDENCE
    iou: float | None = IOU
    agnostic: bool = False


@dataclass(frozen=True)
class Export:
    model: onnx.ModelProto
    classes: tuple[str, ...]
    oriented: bool
    channels: int
    size_px: tuple[int, int]
    stride_px: int | None
    ending: Ending


def read_export(path: Path) -> Export:
    try:
        model = onnx.load_model_from_string(read_bounded(path, MAX_MODEL_BYTES))
        onnx.load_external_data_for_model(model, str(path.parent))
    except OSError as error:
        raise LinewatchError(f"Cannot read {path}: {error.strerror}.") from error
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise LinewatchError(f"{path} is not a whole ONNX file. {_HOW}") from error
    notes = {entry.key: entry.value for entry in model.metadata_props}
    try:
        task, names = notes["task"], ast.literal_eval(notes["names"])
        classes = tuple(str(names[index]) for index in range(len(names)))
        height, width = ast.literal_eval(notes["imgsz"])
        stride, (images,) = int(notes["stride"]), model.graph.input
        batch, channels, rows, _ = (side.dim_value for side in images.type.tensor_type.shape.dim)
    except (KeyError, ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
        lack = "lacks the task, names, imgsz or stride that ultralytics writes into an export"
        raise LinewatchError(f"{path} {lack}. {_HOW}") from error
    if task not in {"detect", "obb"} or "DETR" in notes.get("head", notes.get("description", "")):
        kind = "an RT-DETR" if task == "detect" else f"a '{task:.40}'"
        raise LinewatchError(f"{path} is {kind} model. Only YOLO detect and obb can be adopted.")
    if batch > 1:
        raise LinewatchError(f"{path} takes {batch} pictures at a time. {_HOW} batch=1")
    if channels not in {1, 3}:
        raise LinewatchError(f"{path} takes {channels} channels, and frames are grey or RGB.")
    ending = _ending(model.graph, has_nms="'nms': True" in notes.get("args", ""))
    if not ending:
        raise LinewatchError(f"The detection head of {path} cannot be found. {_HOW}")
    rows_given = model.graph.output[0].type.tensor_type.shape.dim[1].dim_value
    is_raw, rows_needed = (
        ending.head == model.graph.output[0].name,
        4 + len(classes) + (task == "obb"),
    )
    if is_raw and rows_given not in {0, rows_needed}:
        raise LinewatchError(f"{path} names {len(classes)} classes, which its output does not fit.")
    size_px, stride_px = (width, height), None if rows else stride
    return Export(model, classes, task == "obb", channels, size_px, stride_px, ending)


def _ending(graph: onnx.GraphProto, *, has_nms: bool) -> Ending | None:
    if not any(node.op_type in {"TopK", "NonMaxSuppression"} for node in graph.node):
        return Ending(graph.output[0].name)
    makers = {name: node for node in graph.node for name in node.output}

    def maker(name: str) -> onnx.NodeProto:
        node = makers.get(name, onnx.NodeProto())
        return maker(node.input[0]) if node.op_type == "Cast" else node

    # Both kinds of list begin by turning the head's rows into columns.
    turns = [n for n in graph.node if n.op_type == "Transpose" and len(n.attribute[0].ints) == 3]
    turns = [node for node in turns if maker(node.input[0]).op_type == "Concat"]
    if not turns:
        return None
    head = turns[-1].input[0]
    # An upright box is two halves times the stride. The second is a corner (Add) or a size (Sub).
    scaled = maker(maker(head).input[0])
    halves = maker(scaled.input[0]).input if scaled.op_type == "Mul" else []
    has_corners = [maker(half).op_type for half in halves] == ["Sub", "Add"]
    after = _following(graph, head)
    best_class = [node.output[0] for node in after if node.op_type == "ArgMax"]
    if not has_nms:
        return Ending(head, has_corners, iou=None, agnostic=bool(best_class))
    # The export's own thresholds are not among its notes, only in its graph.
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    places = {"Greater": 1, "GreaterOrEqual": 1, "NonMaxSuppression": 3}
    tests = [
        (node, round(float(numpy_helper.to_array(constants[name]).item()), 4))
        for node in after
        if node.op_type in places
        and (name := node.input[places[node.op_type]]) in constants
        and constants[name].data_type in {onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16}
    ]
    if len(tests) != 2 or not best_class:
        return None
    (_, confidence), (suppression, iou) = tests
    agnostic = suppression not in _following(graph, best_class[0])
    return Ending(head, has_corners, max(confidence, CONFIDENCE), iou, agnostic)


def _following(graph: onnx.GraphProto, tensor: str) -> list[onnx.NodeProto]:
    """The nodes that depend on a tensor, in order."""
    reached, nodes = {tensor}, []
    for node in graph.node:
        if reached.intersection(node.input):
            reached.update(node.output)
            nodes.append(node)
    return nodes
