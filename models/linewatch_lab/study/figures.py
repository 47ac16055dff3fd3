"""What is measured of a trained model."""

import timeit

import numpy as np

from linewatch.station.settings import Capture
from linewatch_lab.books.grading import book_figures
from linewatch_lab.dataset import Dataset
from linewatch_lab.evaluation.scoring import best_confidence, metrics
from linewatch_lab.study.model import Model
from linewatch_lab.study.trial import OVERALL, Figure, Outcome

FIGURES = {
    "map50_95": Figure("mAP50-95"),
    "map50": Figure("mAP50"),
    "f1": Figure("F1"),
    "precision": Figure("precision"),
    "recall": Figure("recall"),
    "mark_f1": Figure("marks' F1"),
    "mark_precision": Figure("marks' precision"),
    "mark_recall": Figure("marks' recall"),
    "train_map50_95": Figure("mAP50-95 in training"),
    "doubtful": Figure("detections under 80%", higher_is_better=False),
    "unreadable": Figure("unreadable", higher_is_better=False),
    "train_s": Figure("training, s", higher_is_better=False),
    "picture_ms": Figure("a picture, ms", higher_is_better=False),
}
_SUMMED = ("doubtful", "unreadable", "train_s")
_SURE = 0.8


def measured(model: Model, dataset: Dataset, train_s: float) -> Outcome:
    """On `test`, at the confidence that is best on `val`."""
    train, val, test = (dataset.splits[split] for split in ("train", "val", "test"))
    seen, checked, pictures = (
        [model.score(dataset, item) for item in items]
        for items in (train[:: -(-len(train) // len(test))], val, test)
    )
    confidence = best_confidence(checked, model.lowest_confidence)
    figures = metrics(pictures, dataset.classes, confidence)
    doubtful = np.concatenate(
        [p.classes[(p.confidence >= confidence) & (p.confidence < _SURE)] for p in pictures]
    )
    image = dataset.load(test[0], Capture(colour=True)).image
    marks = book_figures(pictures, dataset.classes, confidence)
    figures |= {f"mark_{key}": value for key, value in marks.items()} | {
        "train_map50_95": metrics(seen, dataset.classes, confidence)["map50_95"],
        "doubtful": len(doubtful),
        "train_s": train_s,
        "picture_ms": 1000 * min(timeit.repeat(lambda: model.look(image), number=1, repeat=3)),
    }
    rows = {OVERALL: figures} | {
        name: row | {"doubtful": (doubtful == dataset.classes.index(name)).sum()}
        for name, row in figures["classes"].items()
    }
    return {name: {k: float(row[k]) for k in FIGURES if k in row} for name, row in rows.items()}


def pooled(outcomes: list[Outcome]) -> Outcome:
    """Of models that each know other classes. Counts and training times add up."""
    overall = {}
    for key in FIGURES:
        if values := [outcome[OVERALL][key] for outcome in outcomes if key in outcome[OVERALL]]:
            overall[key] = sum(values) / (1 if key in _SUMMED else len(values))
    return {k: row for outcome in outcomes for k, row in outcome.items()} | {OVERALL: overall}
