"""The files that a study leaves: a page, its plots, and every run's figures."""

import csv
from pathlib import Path

from jinja2 import ChoiceLoader, PackageLoader

from linewatch.out_folder import claim
from linewatch.report.page import templates
from linewatch_lab.study.answer import answer
from linewatch_lab.study.plots import plot
from linewatch_lab.study.results import Results
from linewatch_lab.study.trial import OVERALL

FILES = REPORT, CSV, PLOTS = "report.html", "results.csv", "plots"


def write_report(results: Results, out: Path) -> None:
    claim(out, FILES, overwrite=True)
    study = results.study
    _write_csv(results, out / CSV)
    (out / PLOTS).mkdir()
    plots = {axis: f"{PLOTS}/{axis}.png" for axis in results.varied}
    for axis, name in plots.items():
        plot(results, axis, out / name)
    loader = ChoiceLoader([PackageLoader("linewatch_lab.study"), PackageLoader("linewatch.report")])
    by_class = {
        study.figures[k].title: results.class_table(k)
        for k in (study.score, "doubtful")
        if k in study.figures
    }
    templates.overlay(loader=loader).get_template("study.html").stream(
        study=study, results=results, answer=answer(results), plots=plots, by_class=by_class
    ).dump(str(out / REPORT), encoding="utf-8")


def _write_csv(results: Results, path: Path) -> None:
    """A row for each run, and under it one for each of its classes."""
    study = results.study
    keys = [k for k in study.figures if any(k in run.outcome[OVERALL] for run in results.runs)]
    # With the mark of UTF-8, as Excel otherwise garbles names.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow([*study.axes, "repeat", "class", *keys, "folder"])
        for run in results.runs:
            for name in sorted(run.outcome, key=bool):
                row = run.outcome[name]
                figures = [f"{row[key]:.6g}" if key in row else "" for key in keys]
                levels = map(_as_text, run.levels.values())
                writer.writerow([*levels, run.repeat + 1, _as_text(name), *figures, run.folder])


def _as_text(text: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
