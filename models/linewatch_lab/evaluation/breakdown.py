"""Where a station goes wrong: by size, by confidence, by class, and in counts and lengths."""

from dataclasses import replace
from typing import Any

import numpy as np

from linewatch.boxes import Indices
from linewatch.station.settings import Measure
from linewatch_lab.evaluation.scoring import (
    LOWEST_CONFIDENCE,
    Scored,
    class_precisions,
    in_range,
    mean_precisions,
    pooled,
    rates,
)

# COCO's ranges of area.
SIZES_PX2 = {"small": (0, 32.0**2), "medium": (32.0**2, 96.0**2), "large": (96.0**2, np.inf)}
# The learning factory paper counts the detections under this confidence.
SURE_FROM = 0.8


def by_size(pictures: list[Scored], names: tuple[str, ...], confidence: float) -> dict[str, Any]:
    """A right detection has its label's size, and a wrong one its own."""
    sizes = {}
    for size, areas in SIZES_PX2.items():
        precisions = class_precisions(pictures, areas)
        whole = pooled([_of_size(picture, areas) for picture in pictures])
        overall = rates([whole.tally(confidence)])
        if overall["labelled"] or overall["found"]:
            classes = {
                names[class_id]: rates([whole.tally(confidence, class_id)]) | mean_precisions([row])
                for class_id, row in precisions.items()
            }
            sizes[size] = {**overall, **mean_precisions(precisions.values()), "classes": classes}
    return sizes


def _of_size(picture: Scored, areas: tuple[float, float]) -> Scored:
    """Fit for tallies only, since `partner` still numbers all the labels."""
    wanted, partner = in_range(picture.truth, areas), picture.partner[:, 0]
    kept = np.where(partner >= 0, np.append(wanted, False)[partner], in_range(picture.found, areas))
    labels = {key: getattr(picture, key)[wanted] for key in ("truth", "true_classes")}
    found = {
        key: getattr(picture, key)[kept] for key in ("found", "classes", "confidence", "partner")
    }
    return replace(picture, **labels, **found)


def curve(pictures: list[Scored]) -> list[dict[str, float]]:
    """Precision, recall and F1 against the confidence threshold."""
    whole = pooled(pictures)
    return [
        {"confidence": threshold} | rates([whole.tally(threshold)])
        for threshold in np.arange(LOWEST_CONFIDENCE, 0.995, 0.01).round(2).tolist()
    ]


def lies_on(picture: Scored, confidence: float) -> Indices:
    """For each detection that is kept, its label, else a missed one of another class, else -1."""
    partner = np.where(picture.confidence >= confidence, picture.partner[:, 0], -1)
    pairs = picture.pairs
    spare = (picture.confidence[pairs.found] >= confidence) & (partner[pairs.found] < 0)
    mistaken = pairs.where(spare & ~np.isin(pairs.truth, partner)).partners(picture.confidence)
    return np.asarray(np.maximum(partner, mistaken[:, 0]))


def confusion(pictures: list[Scored], names: tuple[str, ...], confidence: float) -> dict[str, Any]:
    """A row for what is labelled, and a column for what is found."""
    other, background = len(names), len(names) + 1
    matrix = np.zeros((len(names) + 2, len(names) + 2), int)
    for picture in pictures:
        kept = picture.confidence >= confidence
        labels, classes = lies_on(picture, confidence)[kept], picture.classes[kept]
        rows = np.append(picture.true_classes, background)[labels]
        np.add.at(matrix, (rows, np.where(classes < 0, other, classes)), 1)
        np.add.at(matrix[:, background], np.delete(picture.true_classes, labels[labels >= 0]), 1)
    titles = [*names, "other", "background"]
    if not matrix[:, other].any():
        matrix = np.delete(np.delete(matrix, other, 0), other, 1)
        del titles[other]
    return {"names": titles, "matrix": matrix.tolist()}


def unsure(pictures: list[Scored], confidence: float) -> dict[str, float]:
    """The detections that the station keeps, though it is under 80% sure of them."""
    kept, sure = (
        rates(picture.tally(threshold) for picture in pictures)
        for threshold in (confidence, max(confidence, SURE_FROM))
    )
    found = kept["found"] - sure["found"]
    wrong = kept["invented"] - sure["invented"]
    return {
        "under": SURE_FROM,
        "found": found,
        "share": found / max(kept["found"], 1),
        "wrong": wrong,
    }


def count_errors(pictures: list[Scored], confidence: float) -> dict[str, float]:
    """`bias` is positive when too many are counted."""
    _, found, labelled = np.array([picture.tally(confidence) for picture in pictures]).T
    excess = found - labelled
    return {
        "bias": float(excess.sum() / max(labelled.sum(), 1)),
        "exact_share": float((excess == 0).mean()),
        "worst": int(excess[np.abs(excess).argmax()]),
    }


def length_errors(
    pictures: list[Scored], confidence: float, measure: Measure
) -> dict[str, float | None] | None:
    """Of the objects that are found rightly. None if there are none."""
    right = [(p, (p.confidence >= confidence) & (p.partner[:, 0] >= 0)) for p in pictures]
    found = np.concatenate([p.found[rows] for p, rows in right])
    truth = np.concatenate([p.truth[p.partner[rows, 0]] for p, rows in right])
    if not len(found):
        return None
    errors_px = found[:, 2] - truth[:, 2]
    shares, scale = np.abs(errors_px) / truth[:, 2], measure.central_mm_per_px
    return {
        "objects": len(found),
        "bias_px": float(errors_px.mean()),
        "mean_px": float(np.abs(errors_px).mean()),
        "mean_mm": scale and float(np.abs(errors_px * measure.stretches(truth)).mean() * scale),
        "median_share": float(np.median(shares)),
        "p95_share": float(np.percentile(shares, 95)),
    }
