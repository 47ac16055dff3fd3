"""Reading a YAML file that a person wrote."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, SequenceNode

from linewatch.errors import LinewatchError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 200_000


def read_mapping(path: Path) -> dict[str, Any]:
    """The file's keys. YAML 1.2, so `no` is a word, and a repeated key is an error."""
    parser = YAML(typ="safe", pure=True)
    parser.max_depth = MAX_DEPTH
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise LinewatchError(f"{path} is larger than the limit of {MAX_BYTES // 1024} KiB.")
        if _is_too_large(parser.compose(text)):
            raise LinewatchError(f"{path}: its aliases make over {MAX_VALUES:,} values, the limit.")
        keys = parser.load(text)
    except OSError as error:
        raise LinewatchError(f"Cannot read {path}: {error.strerror}.") from error
    except (YAMLError, ValueError, TypeError) as error:
        reason = str(error).split("\nTo suppress")[0].replace('in "<byte string>", ', "at ")
        raise LinewatchError(f"{path} is not valid YAML in UTF-8 or UTF-16: {reason}") from error
    if not isinstance(keys, dict):
        raise LinewatchError(f"{path} must hold keys and values, such as 'name: line-1'.")
    return keys


def _is_too_large(document: object) -> bool:
    """With each alias written out, as merging them does."""
    nodes = [document]
    for node in nodes:
        if isinstance(node, MappingNode):
            nodes += [part for pair in node.value for part in pair]
        elif isinstance(node, SequenceNode):
            nodes += node.value
        if len(nodes) > MAX_VALUES:
            return True
    return False
