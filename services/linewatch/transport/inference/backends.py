"""Chooses what runs the models: this process, or a server."""

import threading
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from linewatch.detect import Backend
from linewatch.transport.settings import Settings
from linewatch.transport.storage.catalogue import model_name

if TYPE_CHECKING:
    from linewatch.transport.inference.remote import Servers


def backends_for(settings: Settings) -> Callable[[bytes], Backend]:
    """Nothing is imported or loaded until a stage asks, and most never do."""
    lock = threading.Lock()

    @cache
    def servers() -> "Servers":
        from linewatch.transport.inference.remote import Servers

        return Servers(settings)

    @lru_cache(maxsize=16)
    def load(onnx: bytes) -> Backend:
        if settings.inference:
            return servers().model(model_name(onnx))
        from linewatch.detect.in_process import OpenVino

        return OpenVino(onnx)

    def backend(onnx: bytes) -> Backend:
        with lock:
            return load(onnx)

    return backend
