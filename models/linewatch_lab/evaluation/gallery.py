"""The worst mistakes, drawn: close-ups of single objects, and whole photos."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from linewatch.boxes import Floats, Pixels, corners
from linewatch.pixels import resized
from linewatch.report.canvas import canvas_of, jpeg, polygons
from linewatch.station.settings import Capture
from linewatch.wording import source_name
from linewatch_lab.dataset import Dataset
from linewatch_lab.evaluation.breakdown import lies_on
from linewatch_lab.evaluation.scoring import Scored
from linewatch_lab.evaluation.trial import Trial
from linewatch_lab.evaluation.verdicts import Judged

_PHOTOS, _CLOSE_UPS = 8, 6
_PHOTO_PX, _CLOSE_UP_PX = 1200, 240
# Red, green, blue.
COLOURS = {
    "right": (52, 211, 153),
    "wrong class": (217, 70, 239),
    "invented": (255, 59, 48),
    "missed": (250, 204, 21),
}


@dataclass(frozen=True)
class Exhibit:
    """Pictures are JPEG in base64. A close-up is its kind of mistake, a caption and a picture."""

    source: str
    unreadable: str | None
    verdict: Judged | None
    counts: dict[str, int]
    photo: str
    close_ups: list[tuple[str, str, str]]


def gallery(dataset: Dataset, trial: Trial) -> list[Exhibit]:
    """Missed alarms come first, then false ones, then the photos with the most mistakes."""

    def badness(row: int) -> tuple[bool, bool, int]:
        (right, found, labelled), verdict = trial.tallies[row], trial.verdicts[row]
        error = verdict and verdict.error
        return error == "missed alarm", error == "false alarm", found + labelled - 2 * right

    rows = [row for row in range(len(trial.pictures)) if any(badness(row))]
    return [
        _exhibit(dataset, trial, row) for row in sorted(rows, key=badness, reverse=True)[:_PHOTOS]
    ]


def _exhibit(dataset: Dataset, trial: Trial, row: int) -> Exhibit:
    picture = trial.pictures[row]
    image = dataset.load(picture.item, Capture(colour=True)).image
    marks: dict[str, list[tuple[Floats, str]]] = {kind: [] for kind in COLOURS}
    for kind, box, caption in _marks(picture, trial.names, trial.figures["confidence"]):
        marks[kind].append((box, caption))
    layers = {
        kind: np.array([box for box, _ in rows]).reshape(-1, 5) for kind, rows in marks.items()
    }
    wrong = ([(kind, *mark) for mark in marks[kind]] for kind in COLOURS if kind != "right")
    in_turn = filter(None, chain.from_iterable(zip_longest(*wrong)))
    whole = _drawn(image, np.zeros(2), min(_PHOTO_PX / max(image.shape), 2), layers)
    return Exhibit(
        source_name(picture.item.path),
        picture.unreadable,
        trial.verdicts[row],
        {kind: len(rows) for kind, rows in marks.items()},
        whole,
        [
            (kind, caption, _close_up(image, kind, box, layers))
            for kind, box, caption in islice(in_turn, _CLOSE_UPS)
        ],
    )


def _marks(
    picture: Scored, names: tuple[str, ...], confidence: float
) -> Iterator[tuple[str, Floats, str]]:
    """The surest detections first, and then the missed labels, from the longest."""
    labels, names = lies_on(picture, confidence), (*names, "another class")
    for row in np.argsort(-picture.confidence)[: (picture.confidence >= confidence).sum()]:
        caption = f"{names[picture.classes[row]]}, {picture.confidence[row]:.0%} sure"
        if labels[row] < 0:
            yield "invented", picture.found[row], caption
        elif picture.partner[row, 0] < 0:
            labelled = names[picture.true_classes[labels[row]]]
            yield "wrong class", picture.found[row], f"{labelled} taken for {caption}"
        else:
            yield "right", picture.found[row], caption
    order = np.argsort(-picture.truth[:, 2])
    for row in order[~np.isin(order, labels)]:
        caption = f"{names[picture.true_classes[row]]}, {picture.truth[row, 2]:.0f} px long"
        yield "missed", picture.truth[row], caption


def _close_up(image: Pixels, kind: str, box: Floats, layers: dict[str, Floats]) -> str:
    size = np.array(image.shape[1::-1])
    sides = np.minimum(max(round(1.6 * box[2]), 64), size)
    left, top = corner = np.clip(box[:2] - sides / 2, 0, size - sides).astype(int)
    crop = image[top : top + sides[1], left : left + sides[0]]
    # A box that is only too loose shows as a miss and an invention together.
    others = {"missed": "invented", "invented": "missed"}.get(kind)
    near = {others: layers[others]} if others else {}
    return _drawn(crop, corner, _CLOSE_UP_PX / sides.max(), near | {kind: box[None]})


def _drawn(image: Pixels, corner: Floats, factor: float, layers: dict[str, Floats]) -> str:
    canvas = canvas_of(resized(image, factor))
    for kind, boxes in layers.items():
        thickness = 1 if kind == "right" else 2
        polygons(canvas, (corners(boxes) - corner) * factor, COLOURS[kind], thickness)
    return base64.b64encode(jpeg(canvas)).decode()
