"""No GPU runs here, so its configuration is checked against Triton's protobuf and the model."""

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2 as triton
from tritonclient.utils import np_to_triton_dtype
from typer.testing import CliRunner

from linewatch import stations
from linewatch.cli import app
from linewatch.detect.in_process import OpenVino
from linewatch.station import load_station
from linewatch.transport.inference.triton_repository import configuration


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
    assert '"FP32"' in str(configuration("m", model.SerializeToString(), "tensorrt").optimization)
