"""The bridge file."""

import re
from pathlib import Path

import pytest

from linewatch.bridge.bridge_file import load_bridge
from linewatch.errors import LinewatchError

MANUAL = Path(__file__).parents[2] / "docs" / "plc.md"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_manuals_file_opens_as_windows_saves_it(tmp_path, encoding):
    text = re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    (file := tmp_path / "bridge.yaml").write_text(text, encoding, newline="\r\n")
    assert load_bridge(file).gates[0].root == "linewatch/gatherer-1"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("gates: [{camera: a}]", "a way in"),
        ("{modbus: {}, gates: [{camera: a, deadline: 5}]}", "Did you mean 'deadline_ms'"),
        ("{modbus: {}, gates: [{camera: a}, {camera: b, first_register: 31}]}", "32 or more"),
        ("{modbus: {listen: '0.0.0.0:502'}, gates: [{camera: a}]}", "no login"),
        ("{mqtt: {}, gates: [{camera: a}, {camera: a, topic: b}]}", "same camera"),
        ("{mqtt: {}, gates: [{camera: a}, {camera: b, topic: linewatch/a}]}", "of its own"),
        ("{mqtt: {}, gates: [{camera: 'line #2'}]}", "of its own"),
        (
            "{mqtt: {broker: 'mqtt://me:secret@host'}, gates: [{camera: a}]}",
            "HOST:PORT, not 'host'",
        ),
        ("{mqtt: {username: a, password_file: none}, gates: [{camera: a}]}", "password_file"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, complaint):
    (file := tmp_path / "bridge.yaml").write_text(text)
    with pytest.raises(LinewatchError, match=complaint):
        load_bridge(file)
