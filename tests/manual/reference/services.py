"""gRPC calls, topics and metrics, from protoc's descriptors and the services' own objects."""

import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet
from prometheus_client.metrics import MetricWrapperBase
from prometheus_client.registry import Collector

import linewatch
from linewatch.transport.kafka import topics as line_topics
from linewatch.transport.settings import Settings
from linewatch.transport.stages import STAGES
from tests.manual.reference.markdown import code, line, table

_PROTO = Path(__file__).parents[3] / "proto"
_WORK = "[`Work`](#messages), read by the group of the same name", "frame id"
_TOPICS = dict.fromkeys(STAGES, _WORK) | {
    line_topics.RESULTS: ("[a result](#result-record)", "camera"),
    line_topics.ALARMS: ("[an alarm](#alarm-record), or a camera's recovery", "camera"),
    line_topics.INCIDENTS: ("[an incident](#incident-record), opened or closed", "camera"),
    line_topics.DEAD_LETTERS: ("[`DeadLetter`](#messages)", "frame id"),
}


def _described_proto():
    """The generated module drops the comments, so protoc reads the file again."""
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{_PROTO}", "--include_source_info"]
    command += ["--descriptor_set_out=/dev/stdout", "linewatch/v1/inspection.proto"]
    return FileDescriptorSet.FromString(subprocess.check_output(command)).file[0]


def _field_type(field, message):
    name = field.type_name.rpartition(".")[2]
    for entry in message.nested_type:
        if entry.name == name and entry.options.map_entry:
            return f"map of {' to '.join(_field_type(each, entry) for each in entry.field)}"
    name = name or FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    return "repeated " * (field.label == field.LABEL_REPEATED) + code(name)


def grpc():
    proto = _described_proto()
    notes = {tuple(at.path): line(at.leading_comments) for at in proto.source_code_info.location}

    def note(kind, *numbers):
        """Of a service or message, or of one of its methods or fields."""
        return notes[(kind, numbers[0], *(n for member in numbers[1:] for n in (2, member)))]

    def side(name, streams):
        return "stream of " * streams + code(name.rpartition(".")[2])

    yield "## gRPC"
    yield (
        f"The package is `{proto.package}`, in [inspection.proto](../proto/{proto.name}). "
        "Every service also has the standard health and reflection services."
    )
    for number, service in enumerate(proto.service):
        yield f"### {service.name}"
        yield note(proto.SERVICE_FIELD_NUMBER, number)
        rows = [
            [
                code(call.name),
                side(call.input_type, call.client_streaming),
                side(call.output_type, call.server_streaming),
                note(proto.SERVICE_FIELD_NUMBER, number, index),
            ]
            for index, call in enumerate(service.method)
        ]
        yield table(["Call", "Takes", "Returns", "Meaning"], rows)
    yield "### Messages"
    rows, kind = [], proto.MESSAGE_TYPE_FIELD_NUMBER
    for number, message in enumerate(proto.message_type):
        if text := note(kind, number) or ("" if message.field else "It has no fields."):
            rows.append([code(message.name), "", text])
        rows += [
            [
                code(f"{message.name}.{field.name}"),
                _field_type(field, message),
                note(kind, number, n),
            ]
            for n, field in enumerate(message.field)
        ]
    yield table(["Field", "Type", "Meaning"], rows)


def topics():
    yield "## Topics"
    yield "Each name starts with `--prefix`. The days are the [defaults](#retention-settings)."
    days = line_topics.retention_days(Settings())
    rows = ([code(t), *_TOPICS[t.partition(".")[2]], str(count)] for t, count in days.items())
    yield table(["Topic", "Holds", "Key", "Days"], rows)


def _families():
    """Of every module that uses prometheus_client, with their labels."""
    package = Path(linewatch.__file__).parent
    for file in sorted(package.rglob("*.py")):
        if "prometheus_client" not in file.read_text():
            continue
        module = import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
        for thing in vars(module).values():
            if isinstance(thing, MetricWrapperBase):
                yield from ((family, thing._labelnames) for family in thing.describe())
            elif inspect.isclass(thing) and Collector in thing.__bases__:
                idle = thing(*(MagicMock() for _ in inspect.signature(thing).parameters))
                yield from ((family, family._labelnames) for family in idle.collect())


def metrics():
    yield "## Metrics"
    yield "They are at `/metrics` on `--http-listen`, and on the bridge file's `http_listen`."
    rows = {
        (code(m.name + "_total" * (m.type == "counter")), m.type, code(*labels), m.documentation)
        for m, labels in _families()
    }
    yield table(["Metric", "Type", "Labels", "Meaning"], sorted(rows))
