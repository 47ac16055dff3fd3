"""Dropping large boxes that hold only small parts on bare table.

From afar, rows of parts look like the holes of a head. A real head hides the table.
"""

import numpy as np

from linewatch.boxes import Floats, Pixels, local
from linewatch.detect.candidates import Candidates
from linewatch.detect.strips import levels_at

_MANY_PARTS = 20
# Inside and around are alike if their darker quantiles agree within this share.
_ALIKE = 0.08
_QUANTILES = (10, 30, 50)
# The box and its surroundings are sampled on a square grid, of which the box is the middle 48.
_GRID, _INSIDE, _MARGIN = 72, 48, 3


def drop_transparent(image: Pixels, found: Candidates) -> Candidates:
    parts = found.boxes[~found.coarse & (found.confidence > 0.5)]
    kept = np.ones(len(found), bool)
    for index in np.flatnonzero(found.coarse):
        box = found.boxes[index]
        inside = (box[2:4] / 2 > np.abs(local(box, parts)).T).all(axis=1)
        kept[index] = inside.sum() < _MANY_PARTS or _differs_from_surroundings(image, box)
    return found[kept]


def _differs_from_surroundings(image: Pixels, box: Floats) -> bool:
    steps = np.arange(_GRID) - (_GRID - 1) / 2
    along, across = np.meshgrid(steps, steps)
    levels = levels_at(image, box[None], along / _INSIDE, across / _INSIDE)[0]
    beyond = np.maximum(np.abs(along), np.abs(across)) - _INSIDE / 2
    within, around = (
        np.percentile(levels[z], _QUANTILES) for z in (beyond < -_MARGIN, beyond > _MARGIN)
    )
    return bool((np.abs(within - around) > _ALIKE * around + 1).any())
