"""JSON logs and OpenTelemetry traces, both tied to the frame in hand."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from opentelemetry import propagate, trace
from pythonjsonlogger.json import JsonFormatter

from linewatch.transport import metrics
from linewatch.transport.settings import Settings

_frame_id: ContextVar[str | None] = ContextVar("frame_id", default=None)
log = logging.getLogger(__name__)


class _Formatter(JsonFormatter):
    def __init__(self, service: str, secrets: list[str]) -> None:
        names = {"levelname": "level", "name": "logger"}
        super().__init__(
            [*names, "message"],
            rename_fields=names,
            static_fields={"service": service},
            timestamp="time",
        )
        self._secrets = [json.dumps(s)[1:-1] for s in sorted(secrets, key=len, reverse=True)]

    def format(self, record: logging.LogRecord) -> str:
        if frame_id := _frame_id.get():
            record.frame_id = frame_id
        line = super().format(record)
        for secret in self._secrets:  # a library may quote one in its own message
            line = line.replace(secret, "[secret]")
        return line


def start_logs(service: str, settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(service, settings.secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("linewatch").setLevel(settings.log_level.upper())
    # The client logs each failed connection. We log the outage.
    logging.getLogger("kafka").setLevel("WARNING" if settings.log_level == "debug" else "CRITICAL")
    logging.captureWarnings(True)


@contextmanager
def exporting_traces(service: str, settings: Settings) -> Iterator[None]:
    if not settings.otlp_url:
        yield
        return
    from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": f"linewatch-{service}"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(settings.otlp_url, timeout=3)))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


@contextmanager
def working_on(service: str, frame_id: str | None, headers: Mapping[str, str]) -> Iterator[None]:
    """A span under the trace in `headers`, the frame's id in logs, and the service's metrics."""
    previous = _frame_id.set(frame_id)
    span = trace.get_tracer("linewatch").start_as_current_span(
        service, propagate.extract(headers), attributes={"linewatch.frame_id": frame_id or ""}
    )
    try:
        with span, metrics.STAGE_SECONDS.labels(service).time():
            yield
        metrics.FRAMES.labels(service).inc()
        log.debug("Done in %s", service)
    finally:
        _frame_id.reset(previous)


def trace_headers() -> dict[str, str]:
    headers: dict[str, str] = {}
    propagate.inject(headers)
    return headers
