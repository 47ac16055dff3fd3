"""One station on one split: every picture scored, and all the figures."""

import operator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.progress import track

from linewatch.inspector import Inspector
from linewatch.wording import source_name
from linewatch_lab.books.grading import book_figures
from linewatch_lab.dataset import Item, Survey
from linewatch_lab.evaluation import breakdown
from linewatch_lab.evaluation.scoring import (
    LOWEST_CONFIDENCE,
    Scored,
    class_map,
    look,
    metrics,
    rates,
    scored,
)
from linewatch_lab.evaluation.trust import trust
from linewatch_lab.evaluation.uncertainty import Tallies, f1_interval, gain_interval
from linewatch_lab.evaluation.verdicts import Judged, judged, verdict_errors, why_unjudged

_WORKERS = 3  # so that decoding and matching overlap with detection
_FEWEST_DIFFERENCES = 6  # all one way has a chance of 2 in 2**6, which is under 5%


@dataclass(frozen=True)
class Trial:
    names: tuple[str, ...]
    pictures: list[Scored]
    verdicts: list[Judged | None]
    tallies: Tallies
    figures: dict[str, Any]


def run_trial(inspector: Inspector, survey: Survey, split: str) -> Trial:
    dataset, settings = survey.dataset, inspector.station.settings
    names, _ = class_map(settings.detect.classes, dataset.classes)
    items, unjudged = dataset.splits[split], why_unjudged(inspector.station, dataset)

    def examine(item: Item) -> tuple[Scored, Judged | None]:
        sample = dataset.load(item, settings.capture)
        found = look(inspector, sample.image)
        verdict = None if unjudged else judged(inspector.station, dataset, sample, found)
        return scored(settings, dataset, item, sample, found), verdict

    with ThreadPoolExecutor(_WORKERS) as pool:
        console = Console(stderr=True)
        shown: dict[str, Any] = {"console": console, "disable": not console.is_terminal}
        done = list(track(pool.map(examine, items), "Scoring", len(items), transient=True, **shown))
    pictures, verdicts = [picture for picture, _ in done], [verdict for _, verdict in done]
    confidence = settings.detect.confidence
    tallies = [picture.tally(confidence) for picture in pictures]
    seen = {leak.item.path for leak in survey.leaks if leak.split == split}
    fresh = [tally for item, tally in zip(items, tallies, strict=True) if item.path not in seen]
    figures = {
        "format_version": 1,
        "station": settings.name,
        "station_version": inspector.station.version,
        "dataset": source_name(dataset.name),
        "model_labelled": dataset.model_labelled,
        "split": split,
        "boxes": "oriented" if dataset.oriented else "upright",
        "classes_in_common": [name for name in names if name in settings.detect.classes],
        "lowest_confidence": LOWEST_CONFIDENCE,
        **metrics(pictures, names, confidence),
        "f1_interval": f1_interval(tallies),
        "near_duplicates": {
            "images": len(items) - len(fresh),
            "f1_without": rates(fresh)["f1"] if fresh else None,
        },
        "sizes": breakdown.by_size(pictures, names, confidence),
        "confusion": breakdown.confusion(pictures, names, confidence),
        "unsure": breakdown.unsure(pictures, confidence),
        "counts": breakdown.count_errors(pictures, confidence),
        "lengths": breakdown.length_errors(pictures, confidence, settings.measure),
        "verdicts": None if unjudged else verdict_errors(items, list(filter(None, verdicts))),
        "why_no_verdicts": unjudged,
        "curve": breakdown.curve(pictures),
    }
    if settings.quality:
        figures["book"] = book_figures(pictures, names, confidence)
    return Trial(names, pictures, verdicts, tallies, figures | {"trust": trust(figures)})


def comparison(first: Trial, second: Trial) -> dict[str, Any]:
    """`better` names a side only if other photos would very likely show the same."""
    low, high = gain_interval(first.tallies, second.tallies)
    gain = first.figures["f1"] - second.figures["f1"]
    ours, theirs = (
        [f + n - 2 * right for right, f, n in trial.tallies] for trial in (first, second)
    )
    wins, losses = (sum(map(order, ours, theirs)) for order in (operator.lt, operator.gt))
    enough = wins + losses >= _FEWEST_DIFFERENCES
    better = "station" if enough and low > 0 else "against" if enough and high < 0 else None
    answer = {
        "station": "The first station finds objects better",
        "against": "The second station finds objects better",
        None: "These photos do not show that either station finds objects better",
    }[better]
    answer += f": F1 {first.figures['f1']:.3f} against {second.figures['f1']:.3f}."
    if not enough and wins + losses:
        answer += f" They differ on only {wins + losses} of the photos."
    if first.names != second.names:
        answer += " One has the easier task, as its classes are ignored."
    if first.figures["verdicts"] and second.figures["verdicts"]:
        for kind in ("missed", "false"):
            counts = (trial.figures["verdicts"][f"{kind}_alarms"] for trial in (first, second))
            answer += " {} alarms: {} against {}.".format(kind.capitalize(), *counts)
    return {
        "better": better,
        "answer": answer,
        "f1_gain": gain,
        "f1_gain_interval": (low, high),
        "images_better": wins,
        "images_worse": losses,
    }
