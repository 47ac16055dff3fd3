"""Writing station files, and changing one without losing what its author wrote."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from linewatch.station.yaml_file import read_mapping


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def read_editable(path: Path) -> CommentedMap:
    """The file's keys, with their comments, order and quotes."""
    read_mapping(path)  # holds it to the limits, and words its faults
    keys: CommentedMap = _yaml().load(path.read_bytes())
    return keys


def styled(value: Any) -> Any:
    """New keys as a person would write them: a list of plain values is one line."""
    if isinstance(value, CommentedMap | CommentedSeq):
        return value
    if isinstance(value, dict):
        return CommentedMap({key: styled(each) for key, each in value.items()})
    if isinstance(value, list | tuple):
        items = CommentedSeq(map(styled, value))
        if not any(isinstance(item, list | dict) for item in items):
            items.fa.set_flow_style()
        return items
    return value


def yaml_text(keys: dict[str, Any]) -> str:
    text = io.StringIO()
    _yaml().dump(styled(keys), text)
    return text.getvalue()
