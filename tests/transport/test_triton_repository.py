"""No GPU runs here, so its configuration is checked against Triton's protobuf and the model."""

import numpy as np
import onnx
import onnx.parser
import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2 as triton
from tritonclient.utils import np_to_triton_dtype
from typer.testing import CliRunner

from linewatch import stations
from linewatch.cli import app
from linewatch.detect.candidates import TILE_PX
from linewatch.detect.finder import Finder
from linewatch.detect.in_process import OpenVino
from linewatch.station import load_station
from linewatch.transport.inference.triton_repository import configuration, write
from tests.drawing import draw, with_long_one


@pytest.mark.parametrize("target", ["onnxruntime", "tensorrt"])
def test_the_gpu_configuration_fits_its_model(tmp_path, target):
    named = [f"--station={name}" for name in stations.names()]
    done = CliRunner().invoke(app, ["repository", str(tmp_path), "--target", target, *named])
    assert done.exit_code == 0
    folders = list(tmp_path.iterdir())
    assert len(folders) >= 2
    for folder in folders:
        config = text_format.Parse((folder / "config.pbtxt").read_text(), triton.ModelConfig())
        model = (folder / "1" / "model.onnx").read_bytes()
        onnx.checker.check_model(model)
        assert (config.name, config.backend) == (folder.name, "onnxruntime")
        assert config.instance_group[0].kind == triton.ModelInstanceGroup.KIND_GPU
        assert config.HasField("dynamic_batching")
        assert ('"FP16"' in str(config.optimization)) == (target == "tensorrt")

        batch = np.zeros((2, *config.model_warmup[0].inputs["images"].dims), np.uint8)
        arrays = {"images": batch} | OpenVino(model).infer(batch)
        described = {tensor.name: tensor for tensor in (*config.input, *config.output)}
        assert described.keys() == arrays.keys()
        for name, array in arrays.items():
            kind = triton.DataType.Name(described[name].data_type)
            assert kind == f"TYPE_{np_to_triton_dtype(array.dtype)}"
            sides = zip([2, *described[name].dims], array.shape, strict=True)
            assert all(stated in {-1, true} for stated, true in sides)


def test_a_model_that_asks_for_float32_gets_it_from_tensorrt():
    model = onnx.load_from_string(load_station("rods").detector)
    model.metadata_props.add(key="precision", value="f32")
    config = configuration("m", model.SerializeToString(), "tensorrt")
    tensorrt, cuda = config.optimization.execution_accelerators.gpu_execution_accelerator
    assert (tensorrt.parameters["precision_mode"], cuda.parameters["use_tf32"]) == ("FP32", "0")


def test_tensorrt_is_warmed_up_on_the_largest_batch_of_the_largest_tile():
    config = configuration("m", load_station("rods").detector, "tensorrt")
    shapes = [(each.batch_size, *each.inputs["images"].dims) for each in config.model_warmup]
    assert shapes == [(1, 64, 64, 1), (config.max_batch_size, TILE_PX, TILE_PX, 1)]


QUANTISED = """<ir_version: 8, opset_import: ["": 17]>
g (uint8[n, 1, 1, 2] images) => (float[n, 1, 1, 2] out)
<float step = {0.5}, uint8 zero = {10}, int8[2, 2] whole = {1, -2, 3, 4},
 float[2] steps = {0.5, 0.25}, int8[2] zeros = {0, 0}, float[2] bias = {0.6, -0.3}>
{
    pixels = Cast<to = 1>(images)
    weights = DequantizeLinear(whole, steps, zeros)
    whole_bias = QuantizeLinear<axis = 0>(bias, steps, zeros)
    rounded_bias = DequantizeLinear<axis = 0>(whole_bias, steps, zeros)
    product = MatMul(pixels, weights)
    sum = Add(product, rounded_bias)
    levels = QuantizeLinear(sum, step, zero)
    out = DequantizeLinear(levels, step, zero)
}"""


def test_a_gpu_gets_a_quantised_model_in_float_with_its_weights_and_ranges(tmp_path):
    write(tmp_path, "m", onnx.parser.parse_model(QUANTISED).SerializeToString(), "tensorrt")
    model = onnx.load(tmp_path / "m" / "1" / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert not any("Linear" in node.op_type for node in model.graph.node)
    images = np.array([[2, 1], [200, 0], [0, 200]], np.uint8).reshape(3, 1, 1, 2)
    out = OpenVino(model.SerializeToString()).infer(images)["out"]
    np.testing.assert_allclose(out[:, 0, 0], [[3, -0.25], [100.5, -5], [122.5, 122.5]], atol=0.01)


def test_the_hulls_detector_finds_the_same_in_float(tmp_path):
    station, image = load_station("hulls"), draw(with_long_one())
    write(tmp_path, "m", station.detector, "onnxruntime")
    in_float = (tmp_path / "m" / "1" / "model.onnx").read_bytes()
    assert in_float != station.detector
    whole, exact = (
        Finder(station.settings.detect, OpenVino(model), OpenVino(station.tracer)).find(image)
        for model in (station.detector, in_float)
    )
    assert np.sort(exact.length_px) == pytest.approx(np.sort(whole.length_px), abs=1)
