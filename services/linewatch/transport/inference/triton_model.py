"""Triton's Python backend runs a copy of this file. It needs only OpenVINO and NumPy 1."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import triton_python_backend_utils as triton

# OpenVINO's model converter reports usage over the network.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class TritonPythonModel:
    def initialize(self, _: dict[str, str]) -> None:
        options: dict[str, object] = {"NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
        core = openvino.Core()
        model = core.read_model(Path(__file__).with_name("model.onnx"))
        if model.has_rt_info(["framework", "precision"]):  # an adopted model, which needs float32
            options["INFERENCE_PRECISION_HINT"] = "f32"
        self._request = core.compile_model(model, "CPU", options).create_infer_request()
        # If this process dies, Triton neither restarts it nor fails its probes. So the end of this
        # pipe stops Triton, for its supervisor to start it again.
        script = f"read unloaded || kill -TERM {os.getppid()}"
        self._sentry = subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE)

    def finalize(self) -> None:
        self._sentry.communicate(b"\n")

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        images = triton.get_input_tensor_by_name(request, "images").as_numpy()
        try:
            outputs = self._request.infer(images, share_inputs=True)
        except RuntimeError as error:
            return triton.InferenceResponse(error=triton.TritonError(str(error)))
        tensors = [triton.Tensor(port.any_name, array) for port, array in outputs.items()]
        return triton.InferenceResponse(tensors)
