"""An export's graph with the input and the outputs that `detect/adopted.py` describes."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.utils import Extractor

from linewatch.adopting.export import Export

# From left, top, right and bottom to the centre and the size.
_FROM_CORNERS = [[0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [-1, 0, 1, 0], [0, -1, 0, 1]]


def wrapped(export: Export) -> bytes:
    """Top-k and NMS are cut off: they cap the list, and not every backend runs them."""
    model = onnx.compose.add_prefix(export.model, "yolo/")
    graph, classes = model.graph, len(export.classes)
    own_input, kind = graph.input[0].name, graph.input[0].type.tensor_type.elem_type
    batch, _, height, width = (
        side.dim_value or side.dim_param for side in graph.input[0].type.tensor_type.shape.dim
    )
    box_rows = [0, 1, 2, 3, 4 + classes] if export.oriented else [0, 1, 2, 3]
    constants = {
        "white": np.array(255, helper.tensor_dtype_to_np_dtype(kind)),
        "box_rows": np.array(box_rows, np.int64),
        "score_rows": np.arange(4, 4 + classes, dtype=np.int64),
        "from_corners": np.array(_FROM_CORNERS, np.float32),
    }
    nodes = [
        helper.make_node("Cast", ["images"], ["levels"], to=kind),
        helper.make_node("Transpose", ["levels"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("Div", ["planes", "white"], [own_input]),
        *graph.node,
        helper.make_node("Cast", [f"yolo/{export.ending.head}"], ["head"], to=TensorProto.FLOAT),
        helper.make_node("Gather", ["head", "score_rows"], ["scores"], axis=1),
        helper.make_node("Gather", ["head", "box_rows"], ["own_boxes"], axis=1),
        helper.make_node("MatMul", ["from_corners", "own_boxes"], ["boxes"])
        if export.ending.has_corners
        else helper.make_node("Identity", ["own_boxes"], ["boxes"]),
    ]
    describe = helper.make_tensor_value_info
    whole = helper.make_graph(
        nodes,
        "adopted",
        [describe("images", TensorProto.UINT8, [batch, height, width, export.channels])],
        [
            describe("boxes", TensorProto.FLOAT, [batch, len(box_rows), "anchors"]),
            describe("scores", TensorProto.FLOAT, [batch, classes, "anchors"]),
        ],
        [*graph.initializer, *(numpy_helper.from_array(v, name) for name, v in constants.items())],
    )
    graph.CopyFrom(whole)
    model = Extractor(model).extract_model(["images"], ["boxes", "scores"])
    # The graph works out coordinates, which bfloat16 would round by several pixels.
    helper.set_model_props(model, {"precision": "f32"})
    return bytes(model.SerializeToString())
