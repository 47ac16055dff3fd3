"""Following each candidate that may be part of a long object to its true ends."""

from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats, Indices, Mask, Pixels, direction, spanning
from linewatch.detect import strips
from linewatch.detect.backend import Backend

# An object is taken to reach as far as the tracer is this sure. On 24 well-lit clean heaps
# of 2,000, none alarmed at 0.55 and two at 0.4, where 90% of 75 mm hulls were found, not 85%.
SURE = 0.55
_BATCH = 16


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

    @property
    def positions_px(self) -> Floats:
        return strips.POSITIONS * strips.pitch_px(self.axes)[:, None]

    @property
    def boxes(self) -> Floats:
        """What each trace alone makes of its object."""
        halves = np.split(np.clip((self.reach - SURE) * 4 + 0.5, 0, 1), 2, axis=1)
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
