"""From what the reader says of a strip to the spine's folds and marks.

For each row of the strip the reader gives `rows`: the logits that it is on the spine, that it is
in the middle half of a fold, and that its fold has no mark. For each cell of that row it gives
`cells`: the logits that the spine covers it and that the fold's mark is centred there, then that
mark's column offset, length, width and row offset.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import expit, log_expit, softmax

from linewatch.boxes import Floats, Indices, Mask, Pixels
from linewatch.detect.backend import Backend
from linewatch.detect.books.lettering import printed
from linewatch.detect.books.models import answers
from linewatch.detect.books.objects import Spine
from linewatch.detect.books.outline import Sighting, line_through
from linewatch.detect.books.strip import CELL_COLUMNS, COLUMNS, MARGIN_COLUMNS, MARGIN_ROWS
from linewatch.spine_plane import moved, moved_boxes

_CENTRES = (np.arange(COLUMNS // CELL_COLUMNS) + 0.5) * CELL_COLUMNS
# A mark this sure stands, even amid print that is as dark.
_CERTAIN = 0.98


@dataclass(frozen=True)
class Reading:
    """The spine has each fold's likeliest mark, and `placed` is the chance that it is one.

    `fold_doubt` is that of the least sure fold, from 0 to 1. The spine is `framed` if it lies about
    where the strip was cut for it.
    """

    spine: Spine
    placed: Floats
    fold_rows: float
    fold_doubt: float
    framed: bool

    @property
    def doubt(self) -> float:
        """That of the least sure fold or mark."""
        return max(self.fold_doubt, np.minimum(1 - self.placed, self.spine.mark_confidence).max())


def read(reader: Backend, strip: Pixels, to_frame: Floats, sighting: Sighting) -> Reading | None:
    """None if the strip shows no spine."""
    rows, cells = _ask(reader, strip)
    inside, central, _ = expit(rows)
    # The stretch of rows that holds the most spine and the least else, so a doubtful row is no end.
    gains = np.concatenate([[0], np.cumsum(inside - 0.5)])
    bottom = int((gains - np.minimum.accumulate(gains)).argmax())
    top = int(gains[: bottom + 1].argmin())
    cores = [slice(*run) for run in _runs(central[top:bottom] > 0.5) + top]
    if len(cores) < 2:
        return None
    y = np.arange(len(strip)) + 0.5
    outline = _outline(expit(cells[0, top:bottom]), y[top:bottom])
    middles = np.array([np.average(y[core], weights=central[core]) for core in cores])
    cells[1] += log_expit(cells[0] + 3)  # what lies well beyond the spine's ends is no mark
    table = np.array([_mark(rows[2, c], cells[1:, c], central[c], y[c]) for c in cores])
    marks, marked, placed = table[:, :5], table[:, 5], table[:, 6]
    creases = [top, *((one.stop + other.start) // 2 for one, other in pairwise(cores)), bottom]
    folds = np.array([strip[start:stop].mean(axis=0) for start, stop in pairwise(creases)])
    placed[(placed < _CERTAIN) & printed(folds, marks)] = 0
    peaks = np.array([central[core].max() for core in cores])
    dips = [central[one.stop : other.start].min() for one, other in pairwise(cores)]
    spine = Spine(
        replace(sighting, outline=moved(to_frame, outline)),
        (middles - top) / (bottom - top),
        peaks,
        moved_boxes(to_frame, marks),
        marked,
    )
    doubt = max(1 - peaks.min(), *dips)
    margins = np.minimum(outline, np.array(strip.shape[::-1]) - outline)
    framed = (np.abs(margins / (MARGIN_COLUMNS, MARGIN_ROWS) - 1) < 0.4).all()
    return Reading(spine, placed, float(np.median(np.diff(middles))), float(doubt), bool(framed))


def _ask(reader: Backend, strip: Pixels) -> tuple[Floats, Floats]:
    """The mean of the answers for the strip and for its half turn, which err differently."""
    both = np.stack([strip, strip[::-1, ::-1]])
    (rows, turned_rows), (cells, turned_cells) = answers(reader, both, "rows", "cells")
    signs = np.array([1, 1, -1, 1, 1, -1], np.float32)[:, None, None]
    return (rows + turned_rows[:, ::-1]) / 2, (cells + turned_cells[:, ::-1, ::-1] * signs) / 2


def _runs(mask: Mask) -> Indices:
    """The start and the stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _outline(cover: Floats, y: Floats) -> Floats:
    uncovered, quarter = (1 - cover) * CELL_COLUMNS, len(_CENTRES) // 4
    left = line_through(y, uncovered[:, :quarter].sum(axis=1))
    right = line_through(y, COLUMNS - uncovered[:, -quarter:].sum(axis=1))
    top, bottom = y[0] - 0.5, y[-1] + 0.5
    ends = zip((left, right, right, left), (top, top, bottom, bottom), strict=True)
    return np.array([[np.polyval(line, row), row] for line, row in ends])


def _mark(bare: Floats, cells: Floats, weights: Floats, y: Floats) -> list[float]:
    """The box of a fold's likeliest mark, the chance that it has any, and that it is this one."""
    chances = softmax(np.column_stack([cells[0], bare]), axis=1) * weights[:, None] / weights.sum()
    best = int(np.convolve(chances[:, :-1].sum(axis=0), [0.5, 1, 0.5], "same").argmax())
    near = slice(max(best - 1, 0), min(best + 2, len(_CENTRES)))
    right, length, width, down = cells[1:, :, near]
    values = np.stack([_CENTRES[near] + 2 * right, y[:, None] + 4 * down, length, width])
    shares = chances[:, near] + 1e-12
    x, y, length, width = (values * shares).sum(axis=(1, 2)) / shares.sum()
    box = [x, y, 10 * np.exp(length), 8 * np.exp(width), 0]
    return [*box, 1 - chances[:, -1].sum(), shares.sum()]
