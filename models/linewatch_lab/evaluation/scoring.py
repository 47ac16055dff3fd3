"""Running a station over labelled pictures, and the figures that come of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from linewatch.boxes import Floats, Indices, Mask, Pixels
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.inspector import Inspector
from linewatch.preprocess import prepare
from linewatch.records import Objects
from linewatch.station.settings import Region, Settings
from linewatch_lab.dataset import Dataset, Item
from linewatch_lab.evaluation.matching import Pairs, match, upright
from linewatch_lab.evaluation.precision import average_precision
from linewatch_lab.sample import Sample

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

    @classmethod
    def of(  # noqa: PLR0913
        cls,
        item: Item,
        truth: Floats,
        true_classes: Indices,
        *,
        found: Floats,
        classes: Indices,
        confidence: Floats,
        unreadable: str | None = None,
    ) -> "Scored":
        """Any detector's boxes. Against upright labels, pass them through `upright` first."""
        partner = match(found, classes, confidence, truth, true_classes)
        return cls(item, truth, true_classes, found, classes, confidence, partner, unreadable)

    @cached_property
    def pairs(self) -> Pairs:
        """Whatever their classes."""
        return Pairs.between(self.found, self.truth)

    def tally(self, confidence: float, class_id: int | None = None) -> tuple[int, int, int]:
        """How many objects are right, found and labelled."""
        kept = self.confidence >= confidence
        labelled = len(self.truth)
        if class_id is not None:
            kept &= self.classes == class_id
            labelled = int((self.true_classes == class_id).sum())
        return int((self.partner[kept, 0] >= 0).sum()), int(kept.sum()), labelled


def pooled(pictures: list[Scored]) -> Scored:
    """All as one picture. Fit for tallies only, since `partner` numbers each picture's labels."""
    columns: dict[str, Any] = {
        key: np.concatenate([getattr(picture, key) for picture in pictures])
        for key in ("truth", "true_classes", "found", "classes", "confidence", "partner")
    }
    return replace(pictures[0], **columns)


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
    sample = dataset.load(item, settings.capture)
    return scored(settings, dataset, item, sample, look(inspector, sample.image))


def look(inspector: Inspector, image: Pixels) -> Objects | UnreadableError:
    """All that the station finds at any confidence that it could be set to."""
    try:
        prepared = prepare(image, inspector.station.settings.preprocess)
        return inspector.finder.find(prepared, LOWEST_CONFIDENCE)
    except UnreadableError as error:
        return error


def scored(
    settings: Settings,
    dataset: Dataset,
    item: Item,
    sample: Sample,
    found: Objects | UnreadableError,
) -> Scored:
    names, as_scored = class_map(settings.detect.classes, dataset.classes)
    unreadable = None
    if isinstance(found, UnreadableError):
        found, unreadable = Objects.none(settings.detect.classes), str(found)
    if settings.quality:  # folds serve the verdict, and are not labelled
        found = found[~found.among(["fold"])]
    truth, true_classes = sample.boxes, np.minimum(sample.classes, len(names) - 1)
    if region := settings.preprocess.region:
        found = found.shifted(region.x_px, region.y_px)
    inside = in_region(truth, region)
    return Scored.of(
        item,
        truth[inside],
        true_classes[inside],
        found=found.boxes if dataset.oriented else upright(found.boxes),
        classes=as_scored[found.classes],
        confidence=found.confidence,
        unreadable=unreadable,
    )


def in_region(boxes: Floats, region: Region | None) -> Mask:
    if not region:
        return np.ones(len(boxes), bool)
    place = boxes[:, :2] - (region.x_px, region.y_px)
    return np.asarray(((place >= 0) & (place < (region.width_px, region.height_px))).all(axis=1))


def rates(tallies: Iterable[tuple[int, int, int]]) -> dict[str, float]:
    right, found, labelled = (sum(column) for column in zip(*tallies, strict=True))
    return {
        "labelled": labelled,
        "found": found,
        "missed": labelled - right,
        "invented": found - right,
        "precision": right / max(found, 1),
        "recall": right / max(labelled, 1),
        "f1": 2 * right / max(found + labelled, 1),
    }


def class_precisions(
    pictures: list[Scored], areas_px2: tuple[float, float] = (0, np.inf)
) -> dict[int, Floats]:
    """Average precision at each IoU threshold, for each class with labels of these areas."""
    columns = []
    for picture in pictures:
        wanted, fits = (in_range(boxes, areas_px2) for boxes in (picture.truth, picture.found))
        partner = picture.partner
        if not wanted.all():
            pairs = picture.pairs.alike(picture.classes, picture.true_classes)
            partner = pairs.partners(picture.confidence, ~wanted)
        counted = np.where(partner >= 0, np.append(wanted, False)[partner], fits[:, None])
        kinds = picture.classes, picture.true_classes[wanted]
        columns.append((partner >= 0, counted, picture.confidence, *kinds))
    right, counted, confidence, classes, truth = map(np.concatenate, zip(*columns, strict=True))
    return {
        class_id: average_precision(
            right[rows := classes == class_id], counted[rows], confidence[rows], count
        )
        for class_id, count in enumerate(np.bincount(truth).tolist())
        if count
    }


def in_range(boxes: Floats, areas_px2: tuple[float, float]) -> Mask:
    area = (boxes[:, 2] * boxes[:, 3]).round(6)
    return np.asarray((area >= areas_px2[0]) & (area < areas_px2[1]))


def mean_precisions(rows: Iterable[Floats]) -> dict[str, float]:
    table = np.array(list(rows) or [np.zeros(1)])
    return {"map50": float(table[:, 0].mean()), "map50_95": float(table.mean())}


def metrics(pictures: list[Scored], names: tuple[str, ...], confidence: float) -> dict[str, Any]:
    """All but mAP are at the station's confidence and IoU 0.5."""
    precisions, whole = class_precisions(pictures), pooled(pictures)
    tallies = [picture.tally(confidence) for picture in pictures]
    overall = rates(tallies)
    miscounted = sum(abs(found - labelled) for _, found, labelled in tallies)
    return {
        "images": len(pictures),
        "unreadable": sum(picture.unreadable is not None for picture in pictures),
        "confidence": confidence,
        **overall,
        **mean_precisions(precisions.values()),
        "count_error": miscounted / max(overall["labelled"], 1),
        "classes": {
            names[class_id]: rates([whole.tally(confidence, class_id)]) | mean_precisions([row])
            for class_id, row in precisions.items()
        },
    }


def best_confidence(pictures: list[Scored], lowest: float = LOWEST_CONFIDENCE) -> float:
    """Of the thresholds within 0.2 points of the best F1, the one that counts most truly."""
    whole = pooled(pictures)
    options = {
        threshold: rates([whole.tally(threshold)])
        for threshold in np.arange(lowest, 0.91, 0.01).round(2).tolist()
    }
    best = max(option["f1"] for option in options.values())
    return float(
        min(
            (threshold for threshold, option in options.items() if option["f1"] >= best - 0.002),
            key=lambda t: (abs(options[t]["found"] - options[t]["labelled"]), abs(t - 0.5)),
        )
    )
