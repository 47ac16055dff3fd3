"""The plain install, from a wheel and outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Ends the process at any use of the network, even in a library that would hide the error.
OFFLINE = """
import os, sys
sys.addaudithook(lambda name, _: name in ("socket.connect", "socket.getaddrinfo") and os._exit(99))
from linewatch.cli import main
try:
    main()
finally:
    assert "openvino_telemetry" not in sys.modules
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder, uv = tmp_path_factory.mktemp("plain"), Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "-q", "--wheel", "-o", folder, ROOT], check=True)
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, folder / "venv"], check=True)
    python, pins = folder / "venv/bin/python", ROOT / "constraints.txt"
    subprocess.run(
        [uv, "pip", "install", "-q", "-p", python, "-c", pins, *folder.glob("*.whl")], check=True
    )
    return python


def test_the_demo_runs_offline_and_twice(installed, tmp_path):
    for _ in range(2):
        subprocess.run([installed, "-c", OFFLINE, "demo"], cwd=tmp_path, check=True)
    results = map(json.loads, (tmp_path / "runs/demo-2/results.jsonl").read_text().splitlines())
    verdicts = {(r["station"], Path(r["source"]).name): r["verdict"] for r in results}
    assert verdicts["rods", "1-pellets.jpg"] == verdicts["hulls", "1-clean.jpg"] == "pass"
    assert (
        verdicts["hulls", "2-long-hulls.jpg"] == verdicts["hulls", "3-head-and-waste.jpg"] == "fail"
    )


def test_training_says_which_extra_it_needs(installed, tmp_path):
    command = [installed.with_name("linewatch"), "train", ".", "--out", "x"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "'lab' extra" in done.stderr) == (2, True)


def test_the_services_need_no_extra(installed):
    program = (
        "import importlib, pkgutil, linewatch\n"
        "for module in pkgutil.walk_packages(linewatch.__path__, 'linewatch.'):\n"
        "    if not module.name.endswith(('kserve_server', 'triton_model')):\n"
        "        importlib.import_module(module.name)"
    )
    done = subprocess.run([installed, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
