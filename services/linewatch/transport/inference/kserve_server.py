"""The published models over the Open Inference Protocol, by KServe's data plane.

KServe's own listener binds every interface with no authentication, so ours carries its calls.
"""

import asyncio
import sys
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import grpc

from linewatch.detect.in_process import OpenVino
from linewatch.errors import LinewatchError
from linewatch.transport.failures import MissingError
from linewatch.transport.inference.signature import signature
from linewatch.transport.probes import Health
from linewatch.transport.rpc import refusing
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.telemetry import working_on

try:
    with patch.object(sys, "argv", sys.argv[:1]):  # kserve parses the command line on import
        import kserve
except ModuleNotFoundError as error:
    raise LinewatchError("`serve model` needs the extra: pip install '.[kserve]'") from error

from kserve.errors import InvalidInput, ModelNotFound
from kserve.model_repository import ModelRepository
from kserve.protocol.dataplane import DataPlane
from kserve.protocol.grpc import grpc_predict_v2_pb2 as messages
from kserve.protocol.grpc.grpc_predict_v2_pb2_grpc import add_GRPCInferenceServiceServicer_to_server
from kserve.protocol.grpc.servicer import InferenceServicer
from kserve.protocol.model_repository_extension import ModelRepositoryExtension

SERVICE_NAME = "inference.GRPCInferenceService"


class _Model(kserve.Model):  # type: ignore[misc]
    def __init__(self, name: str, onnx: bytes) -> None:
        super().__init__(name)
        self._inputs, self._outputs = signature(onnx)
        self._backend = OpenVino(onnx)
        self.ready = True

    async def get_input_types(self) -> list[dict[str, Any]]:
        return [tensor._asdict() for tensor in self._inputs]

    async def get_output_types(self) -> list[dict[str, Any]]:
        return [tensor._asdict() for tensor in self._outputs]

    def predict(self, payload: Any, headers: Any = None) -> Any:
        with working_on("model", None, headers or {}):
            try:
                arrays = self._backend.infer(payload.inputs[0].as_numpy())
            except (RuntimeError, ValueError, IndexError) as error:
                raise InvalidInput(str(error)) from error
        outputs = [
            kserve.InferOutput(name, list(arrays[name].shape), datatype, arrays[name])
            for name, datatype, _ in self._outputs
        ]
        return kserve.InferResponse(payload.id, self.name, outputs)


class _Models(ModelRepository):  # type: ignore[misc]
    """A model is fetched from the store when it is first asked for."""

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self._catalogue, self._lock = catalogue, threading.Lock()

    def get_model(self, name: str) -> Any:
        if name not in self.models:
            with self._lock:
                if name not in self.models:
                    self.update(_Model(name, self._catalogue.model(name)))
        return self.models[name]


class ModelService:
    def __init__(self, catalogue: Catalogue, health: Health) -> None:
        self._catalogue, self._health, self._models = catalogue, health, _Models(catalogue)

    def load_published(self) -> None:
        for name in self._catalogue.model_names():
            self._models.get_model(name)

    def add_to(self, server: grpc.Server) -> None:
        servicer = InferenceServicer(
            DataPlane(self._models), ModelRepositoryExtension(self._models)
        )
        names = messages.DESCRIPTOR.services_by_name["GRPCInferenceService"].methods_by_name
        methods = {name: self._blocking(getattr(servicer, name)) for name in names}
        add_GRPCInferenceServiceServicer_to_server(SimpleNamespace(**methods), server)

    def _blocking(self, method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def call(request: Any, context: grpc.ServicerContext) -> Any:
            context.set_trailing_metadata(())  # KServe reads it, and cannot take None
            with refusing(context), self._health.watching():
                try:
                    return asyncio.run(method(request, context))
                except InvalidInput as error:
                    raise LinewatchError(str(error)) from error
                except ModelNotFound as error:
                    raise MissingError(str(error)[:200]) from error

        return call
