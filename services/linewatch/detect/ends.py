"""Where each chain's object ends, from a second look along it and a vote among its traces."""

import numpy as np

from linewatch.boxes import Floats, Indices, Mask, Pixels, direction, local, spanning, turn
from linewatch.detect.backend import Backend
from linewatch.detect.encoding import LONG_ASPECT
from linewatch.detect.tracing import Traces, trace

# Two boxes are in line within this angle and this many widths.
IN_LINE_RADIANS, IN_LINE_WIDTHS = 0.09, 0.35
# A chain under this many widths may be two usual parts end to end, and needs the larger majority.
# On 108 well-lit heaps, 6 raised a false alarm at 0.6 and 2 at 0.7. At 0.8 it was no fewer, and
# the 75 mm hulls that were found fell from 92% to 88%.
_DOUBTFUL_WIDTHS = 9
_MAJORITY_IF_DOUBTFUL, _MAJORITY = 0.7, 0.45
# In widths: how far inside the ends the second look is taken, and how far it may move them out.
_INSETS, _GROWTH = (-1.5, -3, 3, 1.5), 4


def whole_boxes(
    tracer: Backend, image: Pixels, traces: Traces, trusts: Floats, chains: list[Indices]
) -> Floats:
    """One box for each chain, which is some rows of `traces`."""
    pieces = traces.boxes
    axes = np.concatenate([_axis(pieces[chain]) for chain in chains])
    # A chain's axis is truer than the detector's boxes, so the tracer sees more along it.
    again = trace(tracer, image, _seeds_near_ends(axes))
    rows = np.arange(len(again.axes)).reshape(len(axes), -1)
    on_a_long_one = again.boxes[:, 2] > LONG_ASPECT * again.axes[:, 3]
    wholes = []
    for axis, chain, own in zip(axes[:, None], chains, rows, strict=True):
        old, new, majority = chain, own[on_a_long_one[own]], _MAJORITY
        if axis[0, 2] < _DOUBTFUL_WIDTHS * axis[0, 3]:  # the traces that ended early vote too
            old = np.union1d(chain, np.flatnonzero(lie_on(axis, traces.axes, axis[0, 2] / 2)))
            new, majority = own, _MAJORITY_IF_DOUBTFUL
        weights = np.concatenate([trusts[old], again.presence[new]])
        wholes.append(_voted(axis, traces[old] + again[new], weights, majority))
    return np.concatenate(wholes)


def lie_on(axes: Floats, boxes: Floats, reach_px: Floats | float) -> Mask:
    """Which boxes are in line with their axis, and centred within `reach_px` of its middle."""
    along, across = local(axes, boxes)
    return np.asarray(
        (np.abs(along) < reach_px)
        & (np.abs(across) < IN_LINE_WIDTHS * axes[:, 3])
        & (np.abs(turn(axes[:, 4] - boxes[:, 4])) < 1.5 * IN_LINE_RADIANS)
    )


def _axis(pieces: Floats) -> Floats:
    """The box, as one row, that spans a chain's pieces."""
    half = direction(pieces[:, 4]) * pieces[:, 2:3] / 2
    ends = np.concatenate([pieces[:, :2] - half, pieces[:, :2] + half])
    spread = np.cov(ends.T)
    angle = np.arctan2(2 * spread[0, 1], spread[0, 0] - spread[1, 1]) / 2
    axis = np.array([[*ends.mean(axis=0), 0, np.median(pieces[:, 3]), angle]])
    span = local(axis, ends)[0]
    return spanning(axis, span.min(keepdims=True), span.max(keepdims=True))


def _seeds_near_ends(axes: Floats) -> Floats:
    """For each axis in turn. Every other seed faces backwards, so that their errors differ."""
    seeds, inset = np.repeat(axes, len(_INSETS), axis=0), np.tile(_INSETS, len(axes))
    place = np.sign(inset) * np.maximum(seeds[:, 2] / 2 - np.abs(inset) * seeds[:, 3], 0)
    seeds = spanning(seeds, place, place)
    seeds[::2, 4] += np.pi
    return seeds


def _voted(axis: Floats, traces: Traces, trusts: Floats, majority: float) -> Floats:
    """Every trace that sees a place on the axis votes on whether the object is there."""
    reach_px = axis[0, 2] / 2 + _GROWTH * axis[0, 3]
    places = np.arange(-reach_px, reach_px, 0.5)
    votes, voters = np.zeros_like(places), np.full_like(places, 1e-9)
    seeds, senses = local(axis, traces.axes)[0], np.sign(np.cos(traces.axes[:, 4] - axis[0, 4]))
    for seed, sense, seen, reach, trust in zip(
        seeds, senses, traces.positions_px, traces.reach, trusts, strict=True
    ):
        nearness = np.maximum(1 - np.abs(places - seed) / seen[-1], 0) * trust
        votes += np.interp((places - seed) * sense, seen, reach) * nearness
        voters += nearness
    agreement = votes / voters
    inside = places[agreement >= min(majority, agreement.max())]
    return spanning(axis, inside[:1] - 0.25, inside[-1:] + 0.25)
