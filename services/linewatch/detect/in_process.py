"""Running an ONNX model on the CPU, in this process, with OpenVINO."""

import queue
import sys
import threading
from typing import Any

from numpy.typing import NDArray

from linewatch.boxes import Pixels
from linewatch.errors import LinewatchError

# `import openvino` loads its model converter if it can, and the converter reports usage over
# the network. Barring it also saves a fifth of a second.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402

# The bindings fill C++ statics at their first use, and give up the GIL meanwhile. A second thread
# then waits for the static with the GIL in hand, for ever. So first uses take turns.
_FIRST_USE = threading.Lock()


class OpenVino:
    """A `Backend`. Each of `streams` runs one request at a time, on its share of the cores."""

    def __init__(self, onnx: bytes, streams: int = 1) -> None:
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()
        self._has_run = False
        with _FIRST_USE:
            self._compile(onnx, streams)

    def infer(self, images: Pixels) -> dict[str, NDArray[Any]]:
        if not self._has_run:
            with _FIRST_USE:
                if not self._has_run:
                    outputs, self._has_run = self._run(images), True
                    return outputs
        return self._run(images)

    def _compile(self, onnx: bytes, streams: int) -> None:
        core = openvino.Core()
        options: dict[str, object] = {"NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
        try:
            model = core.read_model(onnx)
            # An adopted model computes coordinates, which bfloat16 would round by pixels.
            if model.has_rt_info(["framework", "precision"]):
                options["INFERENCE_PRECISION_HINT"] = "f32"
            self._model = core.compile_model(model, "CPU", options)
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[-1]
            raise LinewatchError(
                f"The station's model is not a valid ONNX file: {reason}"
            ) from error
        for _ in range(streams):
            self._idle.put(self._model.create_infer_request())

    def _run(self, images: Pixels) -> dict[str, NDArray[Any]]:
        request = self._idle.get()
        try:
            outputs = request.infer(images, share_inputs=True)
            return {name: array for port, array in outputs.items() for name in port.names}
        except RuntimeError as error:
            wanted = self._model.input().get_partial_shape()
            if wanted.compatible(openvino.PartialShape(list(images.shape))):
                raise
            raise LinewatchError(
                f"The station's model takes pictures of shape {wanted}, not {list(images.shape)}. "
                "Check capture.colour, and detect's model, tracer and ultralytics.size_px."
            ) from error
        finally:
            self._idle.put(request)
