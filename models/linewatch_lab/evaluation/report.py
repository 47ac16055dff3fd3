"""What `linewatch evaluate` writes."""

import json
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, PackageLoader

from linewatch.errors import LinewatchError
from linewatch.inspector import Inspector
from linewatch.out_folder import claim
from linewatch.report.page import templates
from linewatch.report.run_folder import REPORT
from linewatch.wording import source_name
from linewatch_lab.dataset import Dataset, survey
from linewatch_lab.evaluation.gallery import COLOURS, gallery
from linewatch_lab.evaluation.scoring import class_map
from linewatch_lab.evaluation.trial import comparison, run_trial

METRICS = "metrics.json"


def evaluate_into(  # noqa: PLR0913
    out: Path,
    dataset: Dataset,
    station: str,
    split: str | None,
    *,
    overwrite: bool,
    against: str | None = None,
) -> str:
    """Write the figures and the report, and return a summary."""
    split = split or next(name for name in ("val", "test", "train") if name in dataset.splits)
    held_back = split == "val" and split not in dataset.splits  # by `train`, and so by us
    if split not in dataset.splits and not held_back:
        raise LinewatchError(f"The data set has no '{split}' images.")
    inspectors = [Inspector(name) for name in (station, against) if name]
    for inspector in inspectors:
        class_map(inspector.station.settings.detect.classes, dataset.classes)
    if not overwrite:  # refuse at once, but replace nothing until there is something to write
        claim(out, (METRICS, REPORT), overwrite=False)
    surveyed = survey(dataset, split=held_back)
    first, *others = (run_trial(inspector, surveyed, split) for inspector in inspectors)
    figures = first.figures
    if others:
        figures = figures | {"comparison": comparison(first, *others), "against": others[0].figures}
    loaders = [PackageLoader("linewatch_lab.evaluation"), PackageLoader("linewatch.report")]
    template = templates.overlay(loader=ChoiceLoader(loaders)).get_template("evaluation.html")
    page = template.render(figures=figures, gallery=gallery(dataset, first), colours=COLOURS)
    claim(out, (METRICS, REPORT), overwrite=overwrite)
    (out / METRICS).write_text(json.dumps(figures, indent=2) + "\n")
    (out / REPORT).write_text(page, encoding="utf-8")
    return "\n".join([*_summary(figures), f"Report: {source_name((out / REPORT).absolute())}"])


def _summary(figures: dict[str, Any]) -> list[str]:
    lines = [
        "{images} {split} images, {labelled:,} labelled objects, {found:,} found. "
        "Precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}, mAP50 {map50:.3f}, "
        "count error {count_error:.1%}, {unreadable} unreadable.".format_map(figures)
    ]
    if verdicts := figures["verdicts"]:
        counts = (
            "Missed alarms: {missed_alarms} of {should_fail}. "
            "False alarms: {false_alarms} of {should_pass}."
        )
        lines.append(counts.format_map(verdicts))
    else:
        lines.append(f"Verdicts are not scored. {figures['why_no_verdicts']}")
    trust = figures["trust"]
    lines += [trust["answer"], *(f"  {reason}" for reason in trust["faults"] + trust["doubts"])]
    return [*lines, figures["comparison"]["answer"]] if "comparison" in figures else lines
