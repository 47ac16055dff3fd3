"""Finding a book's folds and their marks: a locator finds the spine, and a reader reads its strip.

For each row of the strip the reader gives `rows`: the logits that it is on the spine, that it is
in the middle half of a fold, and that its fold has no mark. For each cell of that row it gives
`cells`: the logits that the spine covers it and that the fold's mark is centred there, then that
mark's column offset, length, width and row offset.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from linewatch.boxes import Floats, Indices, Mask, Pixels
from linewatch.detect import spine_strip
from linewatch.detect.backend import Backend
from linewatch.detect.spine_models import answers
from linewatch.detect.spine_objects import Spine, spine_objects
from linewatch.detect.spine_outline import Sighting, line_through, sight
from linewatch.detect.spine_strip import CELL_COLUMNS, COLUMNS
from linewatch.pixels import grey
from linewatch.records import Objects
from linewatch.spine_plane import moved, moved_boxes

_CENTRES = (np.arange(COLUMNS // CELL_COLUMNS) + 0.5) * CELL_COLUMNS


@dataclass(frozen=True)
class _Answer:
    rows: Floats
    cells: Floats


class LadderFinder:
    """Stateless, so threads may share one."""

    def __init__(self, locator: Backend, reader: Backend) -> None:
        self._locator = locator
        self._reader = reader

    def find(self, image: Pixels, confidence: float | None = None) -> Objects:
        """A fold takes its likeliest mark unless none is likelier, so `confidence` is unused."""
        image = grey(image)
        spines = [self._read(image, sighting) for sighting in sight(self._locator, image)]
        return spine_objects([spine for spine in spines if spine], image.shape)

    def _read(self, image: Pixels, sighting: Sighting) -> Spine | None:
        if sighting.cut:
            return Spine(sighting)
        # The first look may cut the spine too short or too thin. The second starts from its answer.
        outline = sighting.outline
        for _ in range(2):
            strip, to_frame = spine_strip.cut(image, spine_strip.straightened(image, outline))
            spine = _decode(self._answer(strip), to_frame, sighting)
            if spine is None or _fills(strip, moved(np.linalg.inv(to_frame), spine.outline)):
                break
            outline = spine.outline
        return spine

    def _answer(self, strip: Pixels) -> _Answer:
        """The mean of the answers for the strip and for its half turn, which err differently."""
        both = np.stack([strip, strip[::-1, ::-1]])
        (rows, turned_rows), (cells, turned) = answers(self._reader, both, "rows", "cells")
        signs = np.array([1, 1, -1, 1, 1, -1], np.float32)[:, None, None]
        return _Answer(
            (rows + turned_rows[:, ::-1]) / 2, (cells + turned[:, ::-1, ::-1] * signs) / 2
        )


def _fills(strip: Pixels, outline: Floats) -> bool:
    """Whether the spine lies about where the strip was cut for it."""
    margins = np.minimum(outline, np.array(strip.shape[::-1]) - outline)
    wanted = np.array([spine_strip.MARGIN_COLUMNS, spine_strip.MARGIN_ROWS])
    return bool((np.abs(margins - wanted) < 0.4 * wanted).all())


def _runs(mask: Mask) -> Indices:
    """The start and the stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _decode(answer: _Answer, to_frame: Floats, sighting: Sighting) -> Spine | None:
    inside, central, _ = expit(answer.rows)
    if not len(spans := _runs(inside > 0.5)):
        return None
    top, bottom = spans[np.diff(spans).argmax()]
    cores = [slice(*run) for run in _runs(central[top:bottom] > 0.5) + top]
    if not cores:
        return None
    rows = np.arange(len(inside)) + 0.5
    middles = np.array([np.average(rows[core], weights=central[core]) for core in cores])
    marks = np.array([_mark(answer, core, central[core], rows[core]) for core in cores])

    uncovered = (1 - expit(answer.cells[0, top:bottom])) * CELL_COLUMNS
    quarter = len(_CENTRES) // 4
    left = line_through(rows[top:bottom], uncovered[:, :quarter].sum(axis=1))
    right = line_through(rows[top:bottom], COLUMNS - uncovered[:, -quarter:].sum(axis=1))
    ends = zip((left, right, right, left), (top, top, bottom, bottom), strict=True)
    outline = np.array([[np.polyval(line, row), row] for line, row in ends])
    return Spine(
        Sighting(moved(to_frame, outline), sighting.confidence, cut=False),
        (middles - top) / (bottom - top),
        np.array([central[core].max() for core in cores]),
        moved_boxes(to_frame, marks[marks[:, 5] > 0.5, :5]),
        marks[marks[:, 5] > 0.5, 5],
    )


def _mark(answer: _Answer, core: slice, weights: Floats, rows: Floats) -> list[float]:
    """The box of one fold's likeliest mark, and the chance that the fold has a mark at all."""
    logits = np.column_stack([answer.cells[1, core], answer.rows[2, core]])
    chances = softmax(logits, axis=1) * (weights / weights.sum())[:, None]
    best = int(np.convolve(chances[:, :-1].sum(axis=0), [0.5, 1, 0.5], "same").argmax())
    near = slice(max(best - 1, 0), min(best + 2, len(_CENTRES)))
    right, length, width, down = answer.cells[2:, core, near]
    values = _CENTRES[near] + 2 * right, rows[:, None] + 4 * down, length, width
    x, y, length, width = (np.average(v, weights=chances[:, near] + 1e-12) for v in values)
    return [x, y, 10 * np.exp(length), 8 * np.exp(width), 0, 1 - chances[:, -1].sum()]
