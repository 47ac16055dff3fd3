"""The strips that the tracer learns from, and what it should say of each."""

import numpy as np

from linewatch.boxes import Floats, Indices, Pixels, clipped, direction, local, turn
from linewatch.detect import Backend, strips
from linewatch.detect.candidates import propose
from linewatch.detect.chains import suspects
from linewatch.detect.encoding import LONG_ASPECT
from linewatch.detect.suppression import suppress
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import VISIBLE_ENOUGH, Sample

# Start, end, offset and slope of a strip that holds no object.
_NOTHING = (1, -1, 0, 0)
_MAX_FALSE_SEEDS = 12
_POOL_STRIPS = 150_000
# A strip's claim to be shown: as one with this many wrong columns when new, and at the most.
_NEW_CLAIM, _MAX_CLAIM = 8, 10


class Pool:
    """The latest strips. Most are soon learned, so the ones that go wrong are shown more often."""

    def __init__(self) -> None:
        self.images = np.zeros((_POOL_STRIPS, strips.ROWS, strips.COLUMNS, 1), np.uint8)
        self.truth = np.zeros((_POOL_STRIPS, len(_NOTHING)))
        self._claims = np.zeros(_POOL_STRIPS)
        self._added = 0

    def add(self, images: Pixels, truth: Floats) -> None:
        rows = (self._added + np.arange(len(images))) % _POOL_STRIPS
        self.images[rows], self.truth[rows], self._claims[rows] = images, truth, _NEW_CLAIM
        self._added += len(images)

    def draw(self, chance: Chance, count: int) -> tuple[Indices, Floats]:
        """Rows, and weights that partly make up for how often each is drawn."""
        total = np.cumsum(self._claims)
        rows = np.searchsorted(total, chance.random(count) * total[-1])
        return rows, self._claims[rows] ** -0.5

    def mark(self, rows: Indices, wrong_columns: Floats) -> None:
        self._claims[rows] = np.clip(wrong_columns - 1, 0.6, _MAX_CLAIM)


def examples(chance: Chance, sample: Sample, detector: Backend) -> tuple[Pixels, Floats]:
    """Strips, and the start, end, offset and slope of each one's object, in strip pixels."""
    boxes = clipped(sample.boxes, sample.image.shape[1], sample.image.shape[0])
    usable = (np.abs(boxes[:, 3] - 9.5) < 5.5) & (boxes[:, 2] > 1.5 * boxes[:, 3])
    labelled = boxes[usable & (sample.visible_share >= VISIBLE_ENOUGH)]
    found = suppress(propose(detector, sample.image))
    proposed = found.boxes[suspects(found)]
    seeds = np.concatenate([proposed, _near_labels(chance, labelled, boxes)])
    owners, misfit = _owners(seeds, boxes)
    false = chance.permutation(seeds[misfit > 1.2])[:_MAX_FALSE_SEEDS]
    # The detector gives a long object a seed every few widths, which would crowd out the rest.
    every = np.where(np.arange(len(seeds)) < len(proposed), np.maximum(owners[:, 2] // 45, 1), 1)
    kept = (misfit < 0.7) & (np.arange(len(seeds)) % every == 0) & (owners[:, 3] < 20)
    seeds, owners = seeds[kept], owners[kept]
    middle, offset = (a / strips.pitch_px(seeds) for a in local(seeds, owners))
    slope, half = np.tan(owners[:, 4] - seeds[:, 4]), owners[:, 2] / 2 / strips.pitch_px(seeds)
    truth = np.column_stack([middle - half, middle + half, offset - slope * middle, slope])
    return (
        strips.cut(sample.image, np.concatenate([seeds, false])),
        np.concatenate([truth, np.tile(_NOTHING, (len(false), 1))]),
    )


def _near_labels(chance: Chance, boxes: Floats, every: Floats) -> Floats:
    """Seeds a little off the long objects and off short ones in line with another."""
    aspect = boxes[:, 2] / boxes[:, 3]
    along, across = local(boxes[:, None], every[None])
    askew = np.abs(turn(boxes[:, None, 4] - every[:, 4]))
    reach = (boxes[:, None, 2] + every[:, 2]) / 2 + 16
    in_line = (np.abs(along) < reach) & (np.abs(across) < 3) & (askew < 0.12)
    expected = np.where(in_line.sum(axis=1) > 1, 1.0, 0.02)
    expected = np.where(aspect > LONG_ASPECT, 0.3, expected)
    boxes = np.repeat(boxes, (expected + chance.random(len(boxes))).astype(int), axis=0)

    count, half = len(boxes), boxes[:, 2] / 2
    sloppy = np.exp(chance.normal(0, 0.5, count))
    slide = np.maximum(half - 1.5 * boxes[:, 3], 0.5 * half) * chance.uniform(-1, 1, count)
    seeds = boxes.copy()
    seeds[:, :2] += direction(boxes[:, 4]) * slide[:, None]
    seeds[:, :2] += chance.normal(0, 0.4, (count, 2)) * sloppy[:, None]
    seeds[:, 3] *= np.exp(chance.normal(0, 0.06, count))
    seeds[:, 4] += chance.normal(0, 0.02, count) * sloppy
    return seeds


def _owners(seeds: Floats, boxes: Floats) -> tuple[Floats, Floats]:
    """The object that each seed lies on, and how badly it fits. Of two that fit, the upper."""
    if not len(boxes):
        return seeds, np.full(len(seeds), np.inf)
    along, across = local(boxes[None], seeds[:, None])
    beyond = np.maximum(np.abs(along) - boxes[:, 2] / 2 + 3, 0)
    askew = np.abs(turn(seeds[:, None, 4] - boxes[:, 4]))
    misfit = (np.abs(across) + beyond) / boxes[:, 3] + 2 * askew
    best = misfit.min(axis=1)
    # Boxes come in the order in which they were laid.
    return boxes[::-1][(misfit[:, ::-1] < best[:, None] + 0.2).argmax(axis=1)], best
