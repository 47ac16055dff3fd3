"""The keys of the files that users write and of the records that we publish, from their schemas."""

import json

from pydantic import TypeAdapter

from linewatch.bridge.bridge_file import BridgeFile
from linewatch.capture.camera_file import CameraFile
from linewatch.console.events import IncidentEvent
from linewatch.published import AlarmEvent, Result
from linewatch.station.settings import Settings
from tests.manual.reference.markdown import code, table

_FILES = {
    "Station file": (Settings, "[Stations](stations.md) has examples."),
    "Cameras file": (CameraFile, "[Cameras](cameras.md) has examples."),
    "Bridge file": (BridgeFile, "[Connect a PLC](plc.md) has examples."),
}
_RECORDS = {
    "Result": (Result, "A line of `results.jsonl`, and a message on `linewatch.results`."),
    "Alarm": (AlarmEvent, "A line of `alarms.jsonl`, and a message on `linewatch.alarms`."),
    "Incident": (IncidentEvent, "A message on `linewatch.incidents`."),
}
_BOUNDS = {
    "minimum": "≥ {}",
    "exclusiveMinimum": "> {}",
    "maximum": "≤ {}",
    "exclusiveMaximum": "< {}",
    "maxLength": "≤ {} characters",
    "minItems": "at least {}",
    "maxItems": "at most {}",
    "maxProperties": "≤ {} keys",
}
_WORDS = {"string": "text", "array": "list", "object": "mapping"}


class _Schema:
    def __init__(self, shape):
        self.root = TypeAdapter(shape).json_schema()

    def _choices(self, node):
        """What a node may be, with references followed."""
        if "$ref" in node:
            return self._choices(self.root["$defs"][node["$ref"].rpartition("/")[2]])
        options = node.get("anyOf") or node.get("oneOf")
        return [each for option in options for each in self._choices(option)] if options else [node]

    def _kind(self, node):
        return " or ".join(dict.fromkeys(map(self._one_kind, self._choices(node))))

    def _one_kind(self, node):
        if "const" in node or "enum" in node:
            return code(*node.get("enum") or [node["const"]])
        if places := node.get("prefixItems"):
            return f"{len(places)} x {self._kind(places[0])}"
        word = _WORDS.get(node.get("type"), node.get("type", "anything"))
        bounds = ", ".join(text.format(node[key]) for key, text in _BOUNDS.items() if key in node)
        items = f" of {self._kind(node['items'])}" if "items" in node else ""
        return f"{word} ({bounds}){items}" if bounds else word + items

    def rows(self, node, path=""):
        """Key, type, default and meaning, depth first."""
        choices = self._choices(node)
        for choice in choices:
            if "items" in choice:
                yield from self.rows(choice["items"], f"{path}[]")
            for key, value in choice.get("properties", {}).items():
                place = f"{path}.{key}".lstrip(".")
                is_tag = "const" in value and len(choices) > 1
                meaning = (choice if is_tag else value).get("description", "")
                default = "required" if key in choice.get("required", ()) else _shown(value)
                kind = self._kind(value)
                if value.get("default", "") is None:  # null only says that it is left out
                    kind = kind.removesuffix(" or null")
                yield code(place), kind, default, meaning
                yield from self.rows(value, place)


def _shown(node):
    value = node.get("default")
    if value is None or value == [] or isinstance(value, dict):
        return ""
    return code(value if isinstance(value, str) else json.dumps(value))


def files():
    for title, (shape, text) in _FILES.items():
        schema = _Schema(shape)
        yield f"## {title}"
        yield f"{text} `[]` is an item of a list. A key is required only where its parent is given."
        yield table(["Key", "Type", "Default", "Meaning"], schema.rows(schema.root))


def records():
    yield "## Records"
    yield "[Consume alarms](alarms.md) has examples, and [schemas/](schemas/) the JSON Schemas."
    for title, (shape, text) in _RECORDS.items():
        schema = _Schema(shape)
        yield f"### {title} record"
        yield text
        rows = ([key, kind, meaning] for key, kind, _, meaning in schema.rows(schema.root))
        yield table(["Key", "Type", "Meaning"], rows)
