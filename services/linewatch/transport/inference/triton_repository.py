"""Writes Triton's model repository."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, Literal

from google.protobuf import text_format
from onnx import load_from_string
from tritonclient.grpc import model_config_pb2 as triton

from linewatch.transport.inference.signature import Tensor, signature

Target = Literal["tensorrt", "onnxruntime", "cpu"]

# Whole frames are large, and the tracer's strips are small.
_MAX_FRAMES, _MAX_STRIPS = 4, 64
_WARM_UP_SIDE_PX = 1024
_QUEUE_DELAY_US = 500


def configuration(name: str, onnx: bytes, target: Target) -> Any:
    inputs, outputs = signature(onnx)
    images = inputs[0]
    batched = all(tensor.shape[0] == -1 for tensor in (images, *outputs))
    largest = _MAX_FRAMES if -1 in images.shape[1:] else _MAX_STRIPS

    def described(tensor: Tensor) -> dict[str, Any]:
        dims = tensor.shape[1:] if batched else tensor.shape
        return {"name": tensor.name, "data_type": f"TYPE_{tensor.datatype}", "dims": dims}

    config = triton.ModelConfig(
        name=name,
        backend="python" if target == "cpu" else "onnxruntime",
        max_batch_size=largest if batched else 0,
        input=[described(images)],
        output=[described(tensor) for tensor in outputs],
        instance_group=[{"kind": "KIND_CPU" if target == "cpu" else "KIND_GPU", "count": 1}],
    )
    sides = [max(images.shape[0], 1), *(_WARM_UP_SIDE_PX if s < 0 else s for s in images.shape[1:])]
    blank = {"data_type": "TYPE_UINT8", "dims": sides[batched:], "zero_data": True}
    config.model_warmup.add(name="blank", batch_size=1, inputs={images.name: blank})
    if batched and target != "cpu":
        # Triton batches only requests of one shape, so cameras of any size can share a model.
        config.dynamic_batching.max_queue_delay_microseconds = _QUEUE_DELAY_US
    if target == "tensorrt":
        accelerators = config.optimization.execution_accelerators.gpu_execution_accelerator
        # An adopted model computes coordinates, which FP16 would round by pixels.
        exact = any(each.key == "precision" for each in load_from_string(onnx).metadata_props)
        accelerators.add(
            name="tensorrt", parameters={"precision_mode": "FP32" if exact else "FP16"}
        )
    return config


def write(repository: Path, name: str, onnx: bytes, target: Target) -> bool:
    """Whether anything changed. A polling Triton sees a whole model or none."""
    text = text_format.MessageToString(configuration(name, onnx, target))
    files = {"config.pbtxt": text.encode(), "1/model.onnx": onnx}
    if target == "cpu":
        files["1/model.py"] = Path(__file__).with_name("triton_model.py").read_bytes()
    folder = repository / name
    if all((folder / n).is_file() and (folder / n).read_bytes() == b for n, b in files.items()):
        return False
    repository.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=repository) as scratch:
        draft = Path(scratch, name)
        (draft / "1").mkdir(parents=True)
        for relative, content in files.items():
            (draft / relative).write_bytes(content)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    return True
