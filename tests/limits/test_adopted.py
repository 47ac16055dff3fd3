"""An ultralytics export with odd notes or a damaged graph."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from linewatch import Inspector
from linewatch.adopting import adopt
from tests.limits.capped import capped
from tests.limits.hostile import damaged, every_change, right_or_refused

NOTES = {"task": "detect", "names": {0: "nut", 1: "bolt"}, "imgsz": [32, 32], "stride": 32}
NOT_LITERALS = ["(" * 5000, "-" * 5000 + "1", "1+" * 5000 + "1", "{[]: 1}", "open('a')", "\0"]


def export(notes):
    """The smallest graph that ends as a YOLO's does: four sides and two scores for each anchor."""
    weights = numpy_helper.from_array(np.full((6, 3, 1, 1), 0.1, np.float32), "weights")
    shape = numpy_helper.from_array(np.array([1, 6, -1]), "shape")
    nodes = [
        helper.make_node("Conv", ["images", "weights"], ["cells"], strides=[16, 16]),
        helper.make_node("Reshape", ["cells", "shape"], ["output0"]),
    ]
    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 32, 32])
    output = helper.make_tensor_value_info("output0", TensorProto.FLOAT, [1, 6, 4])
    graph = helper.make_graph(nodes, "yolo", [images], [output], [weights, shape])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    texts = {key: str(value).encode(errors="replace").decode() for key, value in notes.items()}
    helper.set_model_props(model, texts)
    return model.SerializeToString()


@capped
def test_an_odd_export_is_refused_or_gives_a_station_that_runs(tmp_path):
    def run(model):
        (tmp_path / "best.onnx").write_bytes(model)
        file, _ = adopt(tmp_path / "best.onnx", tmp_path / "out", None, overwrite=True)
        assert Inspector(file).inspect(np.full((40, 40), 128, np.uint8)).verdict

    run(export(NOTES))
    odd = [*NOT_LITERALS, None, -1, 64, 2**63, 1e308, "a\0b", "\ud800", "x" * 5000, [], {}]
    for what, notes in every_change(NOTES, odd):
        with right_or_refused(what):
            run(export(notes))
    for spoiled in damaged(export(NOTES), 100):
        with right_or_refused(spoiled):
            run(spoiled)
