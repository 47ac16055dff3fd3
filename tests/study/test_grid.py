"""The grid, its report and its answer, with a trial whose outcome is known."""

import csv
from itertools import product
from pathlib import Path
from typing import ClassVar

import pytest
from filelock import FileLock

from linewatch import LinewatchError
from linewatch_lab.render.chance import Chance
from linewatch_lab.study.answer import answer, compare
from linewatch_lab.study.file import Cell, Study
from linewatch_lab.study.grid import run_study
from linewatch_lab.study.results import Results, Run
from linewatch_lab.study.trial import OVERALL, Figure, Trial

NAME = "=<b>$\\x$"


class Known(Trial):
    FIGURES: ClassVar = {"map50": Figure("mAP50")}
    ran: ClassVar = []
    faults: ClassVar = {}
    size: float

    def run(self, bench, repeat, folder):
        if fault := self.faults.pop((self.size, repeat), None):
            raise fault
        self.ran.append((self.size, repeat))
        row = {"map50": self.size + repeat / 100}
        return {OVERALL: row, NAME: row, "nut": row}


def study_of(*sizes, repeats=3):
    Known.ran.clear()
    cells = [Cell({"size": str(size)}, Known(size=size)) for size in sizes]
    return Study("Is <i> enough?", False, {}, cells, repeats, "map50", Known.FIGURES)


def run(study, out, *, overwrite=False):
    return run_study(study, out, lambda _: None, overwrite=overwrite)


def test_a_stopped_or_widened_study_runs_only_what_is_missing(tmp_path):
    Known.faults[0.8, 1] = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        run(study_of(0.5, 0.8, repeats=2), tmp_path)
    results = run(study_of(0.5, 0.8, 0.9, repeats=2), tmp_path)
    assert Known.ran == [(0.9, 0), (0.8, 1), (0.9, 1)]
    assert len(results.runs) == 6
    run(study_of(0.5, repeats=1), tmp_path, overwrite=True)
    assert Known.ran == [(0.5, 0)]


def test_a_failed_run_is_reported_and_tried_again(tmp_path):
    Known.faults[0.5, 0] = MemoryError("out of memory")
    results = run(study_of(0.5, 0.8), tmp_path)
    assert len(results.runs) == 5
    assert "out of memory" in (tmp_path / "report.html").read_text()
    assert not run(study_of(0.5, 0.8), tmp_path).failures
    assert Known.ran == [(0.5, 0)]


def test_the_report_has_spreads_plots_and_rows_and_names_stay_text(tmp_path):
    run(study_of(0.5, 0.8), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "0.510 ± 0.010" in page
    assert "0.8 (0.810) does best" in page
    assert "=<b>" not in page
    assert "<i>" not in page
    assert {path.name for path in (tmp_path / "plots").iterdir()} == {"size.png", "class.png"}
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 18
    assert [(row["class"], row["map50"]) for row in rows[:2]] == [("", "0.5"), (f"'{NAME}", "0.5")]


@pytest.mark.parametrize("name", ["runs", "plots"])
def test_a_folder_with_other_work_is_left_alone(tmp_path, name):
    (tmp_path / name / "mine").mkdir(parents=True)
    with pytest.raises(LinewatchError, match="another --out"):
        run(study_of(0.5), tmp_path, overwrite=name == "runs")
    assert (tmp_path / name / "mine").exists()


def test_two_studies_do_not_share_a_folder(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(LinewatchError, match="Another study"):
        run(study_of(0.5), tmp_path)


def test_noise_is_rarely_called_a_difference():
    draws = Chance(0).normal(0.6, 0.05, (10, 15, 3)).tolist()
    verdicts = [
        compare(dict(zip("abcdefghijklmno", d, strict=True)), higher_is_better=True) for d in draws
    ]
    assert sum("does best" in verdict for verdict in verdicts) <= 1


def test_the_answer_sorts_levels_by_what_the_repeats_can_tell():
    samples = {"none": [5, 6, 7], "a": [1, 2, 3], "b": [2, 3, 2], "c": [11, 12, 13]}
    verdict = compare(samples, higher_is_better=False)
    assert "a (2.0) does best. Not clearly behind it: b (2.3)." in verdict
    assert "Clearly better than none: a; b. Clearly worse than none: c." in verdict
    assert "cannot tell" in compare({"a": [0.1], "b": [0.9]}, higher_is_better=True)


def test_a_lucky_repeat_does_not_hide_a_steady_difference():
    samples = {"a": [0.3, 0.6, 0.8], "b": [0.35, 0.66, 0.85]}
    assert "b (0.620) does best" in compare(samples, higher_is_better=True)


def test_models_that_did_not_learn_give_no_answer(tmp_path):
    (line,) = answer(run(study_of(0.01, 0.1), tmp_path))
    assert "no answer" in line


def answer_for(scores):
    """Of a grid of model by data, where a score of None is a failure."""
    grid = [
        ({"model": m, "data": d}, x) for (m, d), x in zip(product("ab", "xy"), scores, strict=True)
    ]
    cells = [Cell(levels, Known(size=0)) for levels, _ in grid]
    runs = [Run(c, r, {OVERALL: {"map50": x}}, Path()) for c, x in grid if x for r in (0, 1)]
    return answer(Results(Study("", False, {}, cells, 2, "map50", Known.FIGURES), runs, []))


def test_a_level_does_not_gain_from_the_failure_of_its_hardest_cell():
    assert "no clear difference" in answer_for([0.9, 0.3, 0.9, None])[0]


def test_an_average_that_misleads_says_where():
    assert "not ahead of the worst with data y" in answer_for([0.9, 0.4, 0.3, 0.5])[0]
    assert "not ahead" not in answer_for([0.9, 0.6, 0.3, 0.5])[0]
