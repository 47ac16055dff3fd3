"""Lengths, and the limit that they are held to."""

import numpy as np
from scipy.special import stdtrit

from linewatch.boxes import Floats, corners
from linewatch.records import Objects
from linewatch.station.settings import Measure, Oversize

# The share of good frames that would cross the `frame` fence, were lengths normally distributed.
_FALSE_ALARMS_A_FRAME = 0.001
# Of a normal distribution: the IQR in deviations, and its efficiency as an estimate of one.
_IQR_SIGMAS, _IQR_EFFICIENCY = 1.349, 0.37


def lengths_px(objects: Objects, settings: Measure) -> Floats:
    if settings.length == "axis":
        return objects.length_px
    return np.asarray(np.hypot(*np.ptp(corners(objects.boxes), axis=1).T))


def limit_px(objects: Objects, lengths: Floats, settings: Measure) -> float | None:
    """The lowest of the fence, the aspect limit and the limit in mm. None if none applies.

    It and `lengths` are in the pixels of the frame's middle.
    """
    rule = settings.oversize
    if not rule:
        return None
    fenced = objects.among(rule.classes)
    whole = lengths[fenced & ~objects.cut]
    limits = []
    if len(whole) and rule.fence != "none":
        limits.append(_fence(whole, rule))
    if fenced.any() and rule.max_aspect:
        turned = objects.boxes[fenced][:, [0, 1, 3, 2, 4]] + [0, 0, 0, 0, np.pi / 2]
        widths = objects.width_px[fenced] * settings.stretches(turned)
        limits.append(rule.max_aspect * float(np.median(widths)))
    if rule.max_length_mm and (mm_per_px := settings.central_mm_per_px):
        limits.append(rule.max_length_mm / mm_per_px)
    return min(limits, default=None)


def _fence(lengths: Floats, rule: Oversize) -> float:
    q1, median, q3 = np.percentile(lengths, [25, 50, 75])
    if rule.fence == "paper":
        return float(q3 + 1.5 * (q3 - q1))
    # Q3 + k IQR, where k grows with the number of chances to cross it, and when the quartiles
    # rest on few objects. The ratios bound it when lengths are all alike, or many are long.
    count = len(lengths)
    sigmas = stdtrit(max(_IQR_EFFICIENCY * count, 1), 1 - _FALSE_ALARMS_A_FRAME / count)
    fence = q3 + (sigmas / _IQR_SIGMAS - 0.5) * (q3 - q1)
    return float(np.clip(fence, rule.min_ratio * median, rule.max_ratio * median))
