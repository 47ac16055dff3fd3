import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from linewatch import Inspector, stations
from linewatch.station.yaml_file import read_mapping

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def hulls_inspector():
    return Inspector("hulls")


@pytest.fixture(scope="session")
def cli():
    """Runs the installed command."""

    def run(*arguments, cwd=None):
        command = [Path(sys.executable).with_name("linewatch"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)

    return run


@pytest.fixture
def hulls_with(tmp_path):
    """Writes the `hulls` station with some sections changed, and returns its file."""

    def write(**sections):
        folder = stations.FOLDER / "hulls"
        keys = read_mapping(folder / "station.yaml")
        for key in ("model", "tracer"):
            keys["detect"][key] = str(folder / keys["detect"][key])
        for name, changes in sections.items():
            keys[name] = keys.get(name, {}) | changes if isinstance(changes, dict) else changes
        path = tmp_path / "station.yaml"
        path.write_text(json.dumps(keys))
        return path

    return write
