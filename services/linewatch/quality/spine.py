"""From a frame's objects to one spine: its folds in order, and where each one's mark is."""

from dataclasses import dataclass, replace

import numpy as np

from linewatch.boxes import Floats, Indices, corners, direction, local
from linewatch.errors import UnreadableError
from linewatch.records import Objects
from linewatch.spine_plane import moved, onto, sides_px

# The two ends of a spine are each measured to a pixel or so. On one that is this thick, their
# difference is as likely to be that error as to be perspective.
_THIN_PX = 40


@dataclass(frozen=True)
class Spine:
    """A row for each fold, from the outline's first side to its third.

    `folds` holds each one's mark, or the fold itself if it has none. `positions` and `across`
    are shares of the outline. A fold without a mark has NaN for a position.
    """

    outline: Floats
    confidence: float
    folds: Objects
    positions: Floats
    across: Floats
    mark_length: float

    def half_turned(self) -> "Spine":
        return replace(
            self,
            outline=np.roll(self.outline, 2, axis=0),
            folds=self.folds[np.arange(len(self.folds))[::-1]],
            positions=1 - self.positions[::-1],
            across=1 - self.across[::-1],
        )

    def upwards(self) -> "Spine":
        """The same spine, with its folds listed from the third side to the first."""
        order = np.arange(len(self.folds))[::-1]
        folds, positions, across = self.folds[order], self.positions[order], self.across[order]
        return replace(self, folds=folds, positions=positions, across=across)


def spine_of(objects: Objects) -> Spine:
    """Raises `UnreadableError` unless the objects are those of exactly one whole book."""
    spines = objects[objects.among(["spine"])]
    whole = spines[~spines.cut]
    if len(whole) > 1:
        raise UnreadableError("several books", f"{len(whole)} whole spines are in view")
    folds, marks = (np.flatnonzero(objects.among([name])) for name in ("fold", "mark"))
    if not len(whole) or len(folds) < 2 or not len(marks):
        if spines.cut.any():
            raise UnreadableError("cut off", "the book runs over the edge of the frame")
        raise UnreadableError("no book", "no spine with ladder marks is in view")
    box = whole.boxes[0]
    folds = folds[np.argsort(local(box, objects.boxes[folds])[1])]
    outline = _outline(box, objects.boxes[folds])
    if sides_px(outline)[1] < 1:
        raise UnreadableError("no book", "the folds that were found lie on one another")
    to_spine = np.linalg.inv(onto((0, 0, 1, 1), outline))
    across = moved(to_spine, objects.boxes[folds, :2])[:, 1]
    places = moved(to_spine, objects.boxes[:, :2])
    rows = _mark_or_fold(folds, across, marks[np.argsort(objects.confidence[marks])], places)
    positions = np.where(rows == folds, np.nan, places[rows, 0])
    extents = np.ptp(moved(to_spine, corners(objects.boxes[marks]))[..., 0], axis=1)
    confidence = float(whole.confidence[0])
    return Spine(outline, confidence, objects[rows], positions, across, float(np.median(extents)))


def _outline(spine: Floats, folds: Floats) -> Floats:
    """The outer sides of the first and the last fold. Their convergence is the perspective."""
    axis, normal = direction(spine[4] + np.array([0, np.pi / 2]))
    along = direction(folds[[0, -1], 4]) * folds[[0, -1], 2:3] / 2
    along *= np.sign(along @ axis)[:, None]
    centres = folds[[0, -1], :2]
    ends = np.stack([centres - along, centres + along], axis=1)
    reach = folds[[0, -1], 3] / 2 / max(float((centres[1] - centres[0]) @ normal), 1)
    top, bottom = (ends[i] + (ends[i] - ends[1 - i]) * reach[i] for i in (0, 1))
    outline = np.concatenate([top, bottom[::-1]])
    widening = float(np.diff((bottom - top) @ normal)[0])
    doubt = _THIN_PX**2 / (_THIN_PX**2 + sides_px(outline)[1] ** 2)
    return np.asarray(outline + np.outer([-1, 1, -1, 1], normal) * doubt * widening / 4)


def _mark_or_fold(folds: Indices, across: Floats, marks: Indices, places: Floats) -> Indices:
    """Each mark goes to its nearest fold. Of several, the last one stays.

    A narrow mark may seem to lie just over the crease. It goes back if its own fold has no other.
    """
    gaps = np.abs(places[marks, 1:] - across)
    nearest, next_nearest = np.argsort(gaps)[:, :2].T
    near, far = np.sort(gaps)[:, :2].T
    claims = np.bincount(nearest, minlength=len(folds))
    strayed = (claims[nearest] > 1) & (claims[next_nearest] == 0) & (far < 2 * near)
    rows = folds.copy()
    rows[np.where(strayed, next_nearest, nearest)] = marks
    return rows
