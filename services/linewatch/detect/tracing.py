"""Following each candidate that may be part of a long object to its true ends."""

from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats, Indices, Mask, Pixels, direction, spanning
from linewatch.detect import strips
from linewatch.detect.backend import Backend

# One trace reaches as far as the tracer is this sure. That earns a long one a second look.
_SURE = 0.45
_BATCH = 64  # the most that Triton is set to take


@dataclass(frozen=True)
class Traces:
    """`axes` are the seeds, moved and turned onto the traced axis.

    `presence` is the chance that a seed is on an object at all, and `reach` the chance that this
    object extends to each of `positions_px` along the axis.
    """

    axes: Floats
    presence: Floats
    reach: Floats

    def __getitem__(self, rows: Mask | Indices) -> "Traces":
        return Traces(self.axes[rows], self.presence[rows], self.reach[rows])

    def __add__(self, other: "Traces") -> "Traces":
        return Traces(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def positions_px(self) -> Floats:
        return strips.POSITIONS * strips.pitch_px(self.axes)[:, None]

    @property
    def boxes(self) -> Floats:
        """What each trace alone makes of its object."""
        halves = np.split(np.clip((self.reach - _SURE) * 4 + 0.5, 0, 1), 2, axis=1)
        back, forth = (np.maximum(h.sum(axis=1), 4) * strips.pitch_px(self.axes) for h in halves)
        return spanning(self.axes, -back, forth)


def trace(tracer: Backend, image: Pixels, seeds: Floats) -> Traces:
    answers = np.concatenate(
        [
            tracer.infer(strips.cut(image, seeds[start : start + _BATCH]))["traces"]
            for start in range(0, len(seeds), _BATCH)
        ]
    )
    back, forth = np.split(0.5 + 0.5 * np.tanh(answers[:, 0] / 2), 2, axis=1)
    reach = np.hstack(
        [np.minimum.accumulate(back[:, ::-1], 1)[:, ::-1], np.minimum.accumulate(forth, 1)]
    )
    # A straight line through the axis's offsets, wherever the object is.
    weight = reach**2 + 1e-6
    weight /= weight.sum(axis=1, keepdims=True)
    middle = weight @ strips.POSITIONS
    lever = strips.POSITIONS - middle[:, None]
    slope = (weight * lever * answers[:, 1]).sum(axis=1) / (weight * lever**2).sum(axis=1)
    offset = (weight * answers[:, 1]).sum(axis=1) - slope * middle
    axes = seeds.copy()
    axes[:, :2] += direction(seeds[:, 4] + np.pi / 2) * (offset * strips.pitch_px(seeds))[:, None]
    axes[:, 4] += np.arctan(slope)
    presence = reach.max(axis=1)
    return Traces(axes, presence, reach / np.maximum(presence, 1e-6)[:, None])
