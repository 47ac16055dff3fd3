"""Running a station over labelled pictures, and the figures that come of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from ultralytics.utils.metrics import ap_per_class

from linewatch.boxes import Floats, Indices
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.inspector import Inspector
from linewatch.preprocess import prepare
from linewatch.records import Objects
from linewatch_lab.dataset import Dataset, Item
from linewatch_lab.evaluation.matching import match, upright

# The lowest confidence that a station can be set to, and so the end of the curve behind mAP.
LOWEST_CONFIDENCE = 0.2


@dataclass(frozen=True)
class Scored:
    """One picture. Classes are the data set's, or -1 for a class that it does not have."""

    item: Item
    truth: Floats
    true_classes: Indices
    found: Floats
    classes: Indices
    confidence: Floats
    partner: Indices
    unreadable: str | None

    def tally(self, confidence: float, class_id: int | None = None) -> tuple[int, int, int]:
        """How many objects are right, found and labelled."""
        kept = self.confidence >= confidence
        labelled = len(self.truth)
        if class_id is not None:
            kept &= self.classes == class_id
            labelled = int((self.true_classes == class_id).sum())
        return int((self.partner[kept, 0] >= 0).sum()), int(kept.sum()), labelled


def class_map(
    station: tuple[str, ...], dataset: tuple[str, ...]
) -> tuple[tuple[str, ...], Indices]:
    """The classes that are scored, and which of them each of the station's is."""
    if set(station) & set(dataset):
        return dataset, np.array([dataset.index(n) if n in dataset else -1 for n in station])
    if 1 in {len(station), len(dataset)}:
        return (dataset if len(dataset) == 1 else ("any",)), np.zeros(len(station), np.intp)
    raise LinewatchError(
        f"The station's classes ({', '.join(station)}) and the data set's "
        f"({', '.join(dataset)}) have no name in common."
    )


def score(inspector: Inspector, dataset: Dataset, item: Item) -> Scored:
    """An unreadable picture counts as one where everything was missed."""
    settings = inspector.station.settings
    names, as_scored = class_map(settings.detect.classes, dataset.classes)
    sample, unreadable = dataset.load(item, settings.capture), None
    try:
        found = inspector.finder.find(prepare(sample.image, settings.preprocess), LOWEST_CONFIDENCE)
    except UnreadableError as error:
        found, unreadable = Objects.none(settings.detect.classes), str(error)
    if settings.quality:  # folds serve the verdict, and are not labelled
        found = found[~found.among(["fold"])]
    truth, true_classes = sample.boxes, np.minimum(sample.classes, len(names) - 1)
    if region := settings.preprocess.region:
        found = found.shifted(region.x_px, region.y_px)
        place = truth[:, :2] - (region.x_px, region.y_px)
        inside = ((place >= 0) & (place < (region.width_px, region.height_px))).all(axis=1)
        truth, true_classes = truth[inside], true_classes[inside]
    boxes, classes = (
        found.boxes if dataset.oriented else upright(found.boxes),
        as_scored[found.classes],
    )
    partner = match(boxes, classes, found.confidence, truth, true_classes)
    return Scored(item, truth, true_classes, boxes, classes, found.confidence, partner, unreadable)


def rates(tallies: Iterable[tuple[int, int, int]]) -> dict[str, float]:
    right, found, labelled = (sum(column) for column in zip(*tallies, strict=True))
    return {
        "labelled": labelled,
        "found": found,
        "precision": right / max(found, 1),
        "recall": right / max(labelled, 1),
        "f1": 2 * right / max(found + labelled, 1),
    }


def metrics(pictures: list[Scored], names: tuple[str, ...], confidence: float) -> dict[str, Any]:
    """All but mAP are at the station's confidence and IoU 0.5."""
    columns = ("partner", "confidence", "classes", "true_classes")
    partner, *rest = (np.concatenate([getattr(p, name) for p in pictures]) for name in columns)
    average_precision, class_ids = ap_per_class(partner >= 0, *rest)[5:7]
    tallies = [picture.tally(confidence) for picture in pictures]
    overall = rates(tallies)
    miscounted = sum(abs(found - labelled) for _, found, labelled in tallies)
    return {
        "images": len(pictures),
        "unreadable": sum(picture.unreadable is not None for picture in pictures),
        "confidence": confidence,
        **overall,
        "map50": float(average_precision[:, 0].mean()) if len(class_ids) else 0.0,
        "map50_95": float(average_precision.mean()) if len(class_ids) else 0.0,
        "count_error": miscounted / max(overall["labelled"], 1),
        "classes": {
            names[class_id]: rates(picture.tally(confidence, class_id) for picture in pictures)
            | {"map50": float(row[0]), "map50_95": float(row.mean())}
            for class_id, row in zip(class_ids, average_precision, strict=True)
        },
    }


def best_confidence(pictures: list[Scored]) -> float:
    """Of the thresholds whose F1 is within a point of the best, the one that counts most truly."""
    options = {
        threshold: rates(picture.tally(threshold) for picture in pictures)
        for threshold in np.arange(LOWEST_CONFIDENCE, 0.91, 0.01).round(2).tolist()
    }
    best = max(option["f1"] for option in options.values())
    return float(
        min(
            (threshold for threshold, option in options.items() if option["f1"] >= best - 0.01),
            key=lambda t: (abs(options[t]["found"] - options[t]["labelled"]), abs(t - 0.5)),
        )
    )
