"""The README's commands, from its own text, in a fresh copy with no environment."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from linewatch import demo_frames
from tests.manual.pages import ROOT, shell_blocks
from tests.stack.local.stack import FIXED_PORTS, Stack

# These would let the copy lean on this checkout, or on the make that runs the tests.
_INHERITED = ("PYTHONPATH", "VIRTUAL_ENV", "MAKE", "MFLAGS", "LINEWATCH_")


def commands():
    """`make test` only says what it would do, since it would run this test again."""
    blocks = shell_blocks(ROOT / "README.md")
    script, count = re.subn(r"(?m)^make test\b", "make --dry-run test", "".join(blocks))
    assert count == 1
    return script


def taken(ports):
    for port in ports:
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                yield port


def test_the_commands_work_as_written(tmp_path):
    assert not [*taken(FIXED_PORTS.values())], "`make up` needs these ports. Run `make down`."
    unversioned = [name.strip("/") for name in (ROOT / ".gitignore").read_text().split()]
    copy = tmp_path / "linewatch"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv", *unversioned))
    shutil.copytree(demo_frames("rods")[0].parent, copy / "photos")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_INHERITED)}
    try:
        # With -e, nothing is submitted unless `make up` has started every server itself.
        done = subprocess.run(
            ["bash", "-e", "-c", commands()],
            cwd=copy,
            env=environment,
            capture_output=True,
            text=True,
            timeout=1800,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert not [*taken(FIXED_PORTS.values())], "`make down` left a server running."
    finally:
        Stack(copy / ".stack").down(grace_s=0)

    assert ".venv/bin/pytest" in done.stdout.splitlines()
    reports = re.findall(r"(?m)^Report: (.*)", done.stdout)
    assert [Path(report).is_file() for report in reports] == [True, True]
    embedded = json.loads((copy / "runs/first/results.jsonl").read_text())
    (served,) = map(json.loads, re.findall(r"(?m)^\{.*", done.stdout))
    assert served["verdict"] == embedded["verdict"] == "pass"
    assert served["counts"] == embedded["counts"]
