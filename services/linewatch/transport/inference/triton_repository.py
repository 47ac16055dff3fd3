"""Writes Triton's model repository."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, Literal

from google.protobuf import text_format
from onnx import load_from_string
from tritonclient.grpc import model_config_pb2 as triton

from linewatch.detect.candidates import TILE_PX
from linewatch.transport.inference.shapes import SMALL_PX, filled
from linewatch.transport.inference.signature import Tensor, signature
from linewatch.transport.inference.unquantising import unquantised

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
    # TensorRT's provider widens its profile, and rebuilds its engine, for each shape beyond those
    # it has seen. So it is shown both extremes. Stated profiles would stop the model from loading
    # wherever the provider splits the graph, as it then wants them for each part's inputs too.
    extremes = [(1, SMALL_PX), (largest if batched else 1, TILE_PX)]
    for count, side_px in extremes if target == "tensorrt" else [(1, _WARM_UP_SIDE_PX)]:
        dims = filled(images.shape, side_px)[batched:]
        blank = {"data_type": "TYPE_UINT8", "dims": dims, "zero_data": True}
        config.model_warmup.add(name=f"{side_px}", batch_size=count, inputs={images.name: blank})
    if target == "cpu":
        return config
    if batched:
        # Triton batches only requests of one shape, so cameras of any size can share a model.
        config.dynamic_batching.max_queue_delay_microseconds = _QUEUE_DELAY_US
    # An adopted model computes coordinates, which FP16 and TF32 would round by pixels.
    exact = any(each.key == "precision" for each in load_from_string(onnx).metadata_props)
    providers = config.optimization.execution_accelerators.gpu_execution_accelerator
    if target == "tensorrt":
        providers.add(name="tensorrt", parameters={"precision_mode": "FP32" if exact else "FP16"})
    # By default cuDNN times every algorithm for each new shape, and a zoomed frame is always new.
    cuda = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0" if exact else "1"}
    providers.add(name="cuda", parameters=cuda)
    return config


def write(repository: Path, name: str, onnx: bytes, target: Target) -> bool:
    """Whether anything changed. A polling Triton sees a whole model or none."""
    text = text_format.MessageToString(configuration(name, onnx, target))
    files = {"config.pbtxt": text.encode(), "1/model.onnx": onnx}
    if target != "cpu":
        files["1/model.onnx"] = unquantised(onnx)
    else:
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
