"""Makes the chart's README.md and values.schema.json from the comments in values.yaml."""

import json
import re
from pathlib import Path

from ruamel.yaml import YAML

from linewatch.bridge.bridge_file import GateSettings
from linewatch.capture.camera_file import Camera

CHART = Path(__file__).parents[2] / "charts" / "linewatch"
_TYPES = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
_HEAD = """# The linewatch chart

Runs linewatch's five services on Kafka and S3, with the models on Triton, on KServe or on the CPU.
It can add the cameras, the operator's console and the PLC bridge.
It has not run in a real cluster or on a GPU. `docs/deploy.md` in the source has the steps, and what
has been tested.

```sh
helm install linewatch . --values examples/trial.yaml --wait --wait-for-jobs
helm test linewatch --logs
```

## Values

<!-- Made from values.yaml by: python -m tests.chart.reference -->

| value | default | meaning |
| --- | --- | --- |
"""


def _closed(**properties):
    return {"type": "object", "additionalProperties": False, "properties": properties}


_QUANTITIES = {"type": "object", "additionalProperties": {"type": ["string", "number"]}}
_OVERRIDES = {
    "resources": {"$ref": "#/definitions/resources"},
    "pod": {"$ref": "#/properties/pods"},
}


def _keys_of(section, name, without=(), **more):
    """The schema of a part of one of our own files, so that Helm refuses what a pod would."""
    schema = section.model_json_schema(ref_template=f"#/definitions/{name}/$defs/{{model}}")
    kept = {key: value for key, value in schema["properties"].items() if key not in without}
    required = [key for key in schema["required"] if key != "name"]
    return schema | {"properties": kept | more, "required": required}


_DEFINITIONS = {
    "camera": _keys_of(
        Camera,
        "camera",
        without=("password_env", "password_file", "genicam"),
        passwordSecret={"type": "string"},
        volume={"type": "object", "minProperties": 1, "maxProperties": 1},
        **_OVERRIDES,
    ),
    "gate": _keys_of(GateSettings, "gate"),
    "service": _closed(
        type={"enum": ["ClusterIP", "NodePort", "LoadBalancer"]},
        port={"type": "integer", "minimum": 1, "maximum": 65535},
        annotations={"$ref": "#/definitions/strings"},
    ),
    "strings": {"type": "object", "additionalProperties": {"type": "string"}},
    "resources": _closed(requests=_QUANTITIES, limits=_QUANTITIES),
    "stage": _closed(
        replicas={"type": "integer", "minimum": 1},
        maxReplicas={"type": "integer", "minimum": 0},
        workers={"type": "integer", "minimum": 1},
        **_OVERRIDES,
    ),
}
# A trigger may be written as its kind alone.
_camera = _DEFINITIONS["camera"]
_camera["properties"]["trigger"] = {
    "anyOf": [_camera["$defs"]["Trigger"]["properties"]["kind"], _camera["properties"]["trigger"]]
}


def values():
    """Each value's path, default, comment and schema. A comment on a key makes it one value."""
    text = (CHART / "values.yaml").read_text()
    defaults, path, comments, inside = YAML(typ="safe").load(text), [], [], None
    for line in text.splitlines():
        if not (key := re.match(r"( *)(\w+):", line)):
            comments = [*comments, line.strip().removeprefix("# ")] if line.strip() else []
            continue
        path[len(key[1]) // 2 :] = [key[2]]
        default = lookup(defaults, path)
        if comments:
            inside = list(path)
            narrowed = comments.pop()[8:] if comments[-1].startswith("@schema ") else "{}"
            schema = {"type": _TYPES[type(default)]} | json.loads(narrowed)
            yield tuple(path), default, " ".join(comments), schema
        elif not (inside and path[: len(inside)] == inside) and not line.endswith(":"):
            raise ValueError(f"{'.'.join(path)} has no comment in values.yaml.")
        comments = []


def lookup(tree, path, default=None):
    for key in path:
        if key not in tree:
            return default
        tree = tree[key]
    return tree


def schema():
    # Helm adds `global` when this is a subchart.
    root = _closed(**{"global": {"type": "object"}})
    for path, _, comment, leaf in values():
        node = root
        for key in path[:-1]:
            node = node["properties"].setdefault(key, _closed())
        node["properties"][path[-1]] = {"description": comment} | leaf
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "definitions": _DEFINITIONS}
    return json.dumps(head | root, indent=2) + "\n"


def readme():
    def shown(default):
        text = json.dumps(default)
        return f"`{text}`" if len(text) < 100 else "see `values.yaml`"

    rows = (f"| `{'.'.join(path)}` | {shown(d)} | {text} |\n" for path, d, text, _ in values())
    return _HEAD + "".join(rows)


FILES = {"README.md": readme, "values.schema.json": schema}

if __name__ == "__main__":
    for name, make in FILES.items():
        (CHART / name).write_text(make())
