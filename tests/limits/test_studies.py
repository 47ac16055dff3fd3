"""Study files with odd values."""

import json
from pathlib import Path

import pytest

from linewatch.errors import LinewatchError
from linewatch.station.yaml_file import read_mapping
from tests.limits.capped import capped
from tests.limits.hostile import every_change, right_or_refused

STUDIES = Path(__file__).parents[2] / "models" / "recipes" / "studies"


@capped
def test_a_study_with_any_odd_value_is_refused_or_read():
    from linewatch_lab.study import file as study

    for name in ("hull-counts", "factory-sizes", "book-modules"):
        for what, keys in every_change(read_mapping(STUDIES / f"{name}.yaml")):
            study.read_mapping = lambda _, keys=keys: keys  # parsing YAML is the slow part
            with right_or_refused(f"{name}: {what}"):
                assert study.read_study(STUDIES / "a.yaml", quick="quick" in what).cells


def test_a_study_of_too_many_runs_is_refused_before_any_is_built(tmp_path):
    from linewatch_lab.study.file import MAX_RUNS, read_study

    def read(**keys):
        (tmp_path / "a.yaml").write_text(json.dumps({"version": 1, "question": "?"} | keys))
        return read_study(tmp_path / "a.yaml")

    assert read(experiment="heaps", grid={"count": [1]}, repeats=MAX_RUNS).cells
    vast = {axis: [*range(1, 1000)] for axis in ("count", "long", "frames")}
    for keys in ({"grid": {"count": [1]}, "repeats": MAX_RUNS + 1}, {"grid": vast}):
        with pytest.raises(LinewatchError, match="over the limit of 5,000"):
            read(experiment="heaps", **keys)
