"""Reading a YAML file that a person wrote."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from linewatch.bounded import read_bounded
from linewatch.errors import LinewatchError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
# With each alias written out, as merging and validating do.
MAX_CHARACTERS = 400_000
_TEXT, _INTEGER, _TIME = (f"tag:yaml.org,2002:{name}" for name in ("str", "int", "timestamp"))


def read_mapping(path: Path, *, has_secrets: bool = False) -> dict[str, Any]:
    """The file's keys. YAML 1.2, so `no` is a word, and a repeated key is an error.

    If it `has_secrets`, no message quotes it.
    """
    parser = YAML(typ="safe", pure=True)
    parser.max_depth = MAX_DEPTH
    try:
        document = parser.compose(read_bounded(path, MAX_BYTES))
        if not isinstance(document, MappingNode):
            raise LinewatchError(f"{path} must hold keys and values, such as 'name: line-1'.")
        _check_nodes(document, path)
        return dict(parser.constructor.construct_document(document))
    except OSError as error:
        raise LinewatchError(f"Cannot read {path}: {error.strerror}.") from error
    # All but the first are how the parser fails on a tag, an escape or a version that is unsound.
    except (YAMLError, ValueError, TypeError, LookupError, OverflowError, AssertionError) as error:
        reason = str(error).split("\nTo suppress")[0].replace('in "<byte string>", ', "at ")
        if has_secrets:
            place = "".join(re.findall(r" at line \d+, column \d+", reason)[-1:])
            fault = "is not valid YAML in UTF-8 or UTF-16, or repeats a key"
            raise LinewatchError(f"{path} {fault}{place}.") from None
        message = f"{path} is not valid YAML in UTF-8 or UTF-16: {reason:.1000}"
        raise LinewatchError(message) from error


def _check_nodes(document: Node, path: Path) -> None:
    """Before any value is built. What only looks like a number or a time is marked as text."""
    nodes, characters = [(document, 1)], 0
    for node, depth in nodes:
        characters += len(node.value)
        if isinstance(node, ScalarNode):
            # JSON writes a character beyond U+FFFF as two halves, which the parser leaves apart.
            halves = node.value.encode("utf-16", "surrogatepass")
            node.value = halves.decode("utf-16", "surrogatepass")
            if fault := _fault_of(node):
                raise LinewatchError(f"{path}, line {node.start_mark.line + 1}: {fault}.")
            if node.tag == _TIME or (node.tag == _INTEGER and re.fullmatch(r"0\d+", node.value)):
                node.tag = _TEXT  # camera 007 is not camera 7
        elif isinstance(node, MappingNode):
            nodes += [(part, depth + 1) for pair in node.value for part in pair]
        else:
            nodes += [(item, depth + 1) for item in node.value]
        if characters > MAX_CHARACTERS or depth > MAX_DEPTH:
            limits = f"{MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels"
            raise LinewatchError(f"{path}: its aliases take it over the limit of {limits}.")


def _fault_of(node: ScalarNode) -> str | None:
    if re.search("[\0\ud800-\udfff]", node.value):
        return "a backslash in double quotes makes a NUL or half a character. Use single quotes"
    if node.tag == _INTEGER and len(node.value) > 20:
        return "the number is too large. If it is a name, put it in quotes"
    return None
