"""Joining the traced pieces of each long object, across whatever lies on top of it."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from linewatch.boxes import (
    Floats,
    Indices,
    Mask,
    Pixels,
    canonical,
    direction,
    local,
    spanning,
    turn,
)
from linewatch.detect.backend import Backend
from linewatch.detect.candidates import Candidates
from linewatch.detect.encoding import LONG_ASPECT
from linewatch.detect.suppression import pairs_within
from linewatch.detect.tracing import SURE, Traces, trace

# A candidate is traced when it has this chance of being long, or is this many median lengths.
_SUSPECT_CHANCE = 0.04
_SUSPECT_RATIO = 1.35
# So are two in line, whose centres are within this many median lengths.
_SUSPECT_PAIR_LENGTHS = 2
# Two pieces are in line within this angle and this many widths.
_IN_LINE_RADIANS = 0.09
_IN_LINE_WIDTHS = 0.35
# Pieces that are each this many usual lengths are joined across a gap of up to so many widths.
_PLAINLY_LONG_RATIO = 2.2
_GAP_WIDTHS = 8
_DOUBTFUL_WIDTHS = 9


def suspects(found: Candidates) -> Mask:
    """The candidates that may be long, or part of something long."""
    lengths, widths = found.boxes[:, 2:4].T
    usual_px = np.median(lengths) if len(found) else 0
    stands_out = (lengths > _SUSPECT_RATIO * usual_px) & (lengths > 4 * widths)
    doubtful = (found.long_chance > _SUSPECT_CHANCE) | stands_out
    # A long object whose middle is covered looks like two usual ones in line.
    tree = KDTree(found.boxes[:, :2], balanced_tree=False)
    pairs = tree.query_pairs(_SUSPECT_PAIR_LENGTHS * usual_px, output_type="ndarray")
    pairs = pairs[np.abs(turn(np.diff(found.boxes[pairs, 4])[:, 0])) < _IN_LINE_RADIANS]
    a, b = found.boxes[pairs[:, 0]], found.boxes[pairs[:, 1]]
    doubtful[pairs[np.abs(local(a, b)[1]) + np.abs(local(b, a)[1]) < 0.5 * a[:, 3]]] = True
    return np.asarray(doubtful & ~found.coarse)


def join_long_objects(tracer: Backend, image: Pixels, found: Candidates) -> Candidates:
    """Replace the pieces of each long object with one box, and correct doubtful lengths."""
    suspect = suspects(found)
    if not suspect.any():
        return found
    traces = trace(tracer, image, found.boxes[suspect])
    confidence = found.confidence[suspect] * traces.presence
    traced = replace(found[suspect], boxes=traces.boxes, confidence=confidence)
    is_piece = traced.boxes[:, 2] > LONG_ASPECT * traced.boxes[:, 3]
    short = found[~suspect] + traced[~is_piece]
    if not is_piece.any():
        return short
    pieces = traced[is_piece]
    groups = _chains(pieces.boxes, float(np.median(found.boxes[:, 2])))
    wholes = [_whole(traces, traced, np.flatnonzero(is_piece)[g]) for g in groups]
    long = Candidates(
        canonical(np.array(wholes)),
        np.array([_confidence(pieces.confidence[g]) for g in groups]),
        np.array([pieces.class_shares[g].mean(axis=0) for g in groups]),
        np.ones(len(groups)),
        np.zeros(len(groups), bool),
    )
    every = short + long
    return every[~_swallowed(every, np.arange(len(short), len(every)))]


def _confidence(pieces: Floats) -> float:
    """That of the surer half. Some pieces of a hull are buried, and some of a scratch look real."""
    return float(np.sort(pieces)[len(pieces) // 2 :].mean())


def _chains(pieces: Floats, usual_px: float) -> list[Indices]:
    reach_px = float((pieces[:, 2] + _GAP_WIDTHS * pieces[:, 3]).max())
    first, second = KDTree(pieces[:, :2]).query_pairs(reach_px, output_type="ndarray").T
    a, b = pieces[first], pieces[second]
    width = (a[:, 3] + b[:, 3]) / 2
    # The axes are compared midway between the pieces, where errors of angle count least.
    share = (a[:, 2] / (a[:, 2] + b[:, 2]))[:, None]
    midway = a[:, :2] + (b[:, :2] - a[:, :2]) * share
    across = local(a, midway)[1] - local(b, midway)[1] * np.sign(np.cos(a[:, 4] - b[:, 4]))
    gap = np.abs(local(a, b)[0]) - (a[:, 2] + b[:, 2]) / 2
    plainly_long = np.minimum(a[:, 2], b[:, 2]) > _PLAINLY_LONG_RATIO * usual_px
    askew = np.abs(turn(a[:, 4] - b[:, 4]))
    linked = (askew < _IN_LINE_RADIANS) & (np.abs(across) < _IN_LINE_WIDTHS * width)
    bridged = plainly_long & (askew < _IN_LINE_RADIANS / 3) & (gap < _GAP_WIDTHS * width)
    linked &= (gap < -3 * width) | bridged
    links = coo_array((linked[linked], (first[linked], second[linked])), shape=(len(pieces),) * 2)
    group = connected_components(links, directed=False)[1]
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])


def _whole(traces: Traces, traced: Candidates, members: Indices) -> Floats:
    """One box from a chain. Every trace that sees a place votes on whether the object is there."""
    boxes = traced.boxes[members]
    half = direction(boxes[:, 4]) * boxes[:, 2:3] / 2
    ends = np.concatenate([boxes[:, :2] - half, boxes[:, :2] + half])
    spread = np.cov(ends.T)
    angle = np.arctan2(2 * spread[0, 1], spread[0, 0] - spread[1, 1]) / 2
    axis = np.array([[*ends.mean(axis=0), 0, np.median(boxes[:, 3]), angle]])
    span = local(axis, ends)[0]
    if np.ptp(span) < _DOUBTFUL_WIDTHS * axis[0, 3]:
        # This may be two parts in line, so the traces that ended early have a vote too.
        on_it = _lie_on(axis, traces.axes, float(np.ptp(span)) / 2)
        members = np.union1d(members, np.flatnonzero(on_it))
    traces, pieces = traces[members], traced[members]
    places = np.arange(span.min() - 4, span.max() + 4, 0.5)
    votes, voters = np.zeros_like(places), np.full_like(places, 1e-9)
    seeds, senses = local(axis, traces.axes)[0], np.sign(np.cos(traces.axes[:, 4] - angle))
    for seed, sense, seen, reach, trust in zip(
        seeds, senses, traces.positions_px, traces.reach, pieces.confidence, strict=True
    ):
        nearness = np.maximum(1 - np.abs(places - seed) / seen[-1], 0) * trust
        votes += np.interp((places - seed) * sense, seen, reach) * nearness
        voters += nearness
    agreement = votes / voters
    inside = places[agreement >= min(SURE, agreement.max())]
    return np.asarray(spanning(axis, inside[:1] - 0.25, inside[-1:] + 0.25)[0])


def _swallowed(found: Candidates, long: Indices) -> Mask:
    """Which boxes are only a stretch of a longer one. A doubtful box hides no sure one."""
    boxes = found.boxes
    outer, inner = pairs_within(KDTree(boxes[:, :2], balanced_tree=False), long, boxes[long, 2] / 2)
    whole, part = boxes[outer], boxes[inner]
    within = (
        (part[:, 2] < whole[:, 2])
        & (found.confidence[outer] >= np.minimum(found.confidence[inner], 0.5))
        & _lie_on(whole, part, whole[:, 2] / 2 - part[:, 2] / 4)
    )
    return np.isin(np.arange(len(boxes)), inner[within])


def _lie_on(axes: Floats, boxes: Floats, reach_px: Floats | float) -> Mask:
    """Which boxes are in line with their axis, and centred within `reach_px` of its middle."""
    along, across = local(axes, boxes)
    return np.asarray(
        (np.abs(along) < reach_px)
        & (np.abs(across) < _IN_LINE_WIDTHS * axes[:, 3])
        & (np.abs(turn(axes[:, 4] - boxes[:, 4])) < 1.5 * _IN_LINE_RADIANS)
    )
