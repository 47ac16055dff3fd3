"""Joining the traced pieces of each long object, across whatever lies on top of it."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from linewatch.boxes import Floats, Indices, Mask, Pixels, canonical, local, turn
from linewatch.detect.backend import Backend
from linewatch.detect.candidates import Candidates
from linewatch.detect.encoding import LONG_ASPECT
from linewatch.detect.ends import IN_LINE_RADIANS, IN_LINE_WIDTHS, lie_on, whole_boxes
from linewatch.detect.suppression import pairs_within
from linewatch.detect.tracing import trace

# A candidate is traced when it has this chance of being long, or is this many median lengths.
_SUSPECT_CHANCE = 0.04
SUSPECT_RATIO = 1.35
# So are two in line, whose centres are within this many median lengths.
_SUSPECT_PAIR_LENGTHS = 2
# Pieces that are each this many usual lengths are joined across a gap of up to so many widths.
_PLAINLY_LONG_RATIO = 2.2
_GAP_WIDTHS = 8


def suspects(found: Candidates) -> Mask:
    """The candidates that may be long, or part of something long."""
    lengths, widths = found.boxes[:, 2:4].T
    usual_px = np.median(lengths) if len(found) else 0
    stands_out = (lengths > SUSPECT_RATIO * usual_px) & (lengths > 4 * widths)
    doubtful = (found.long_chance > _SUSPECT_CHANCE) | stands_out
    # A long object whose middle is covered looks like two usual ones in line.
    tree = KDTree(found.boxes[:, :2], balanced_tree=False)
    pairs = tree.query_pairs(_SUSPECT_PAIR_LENGTHS * usual_px, output_type="ndarray")
    pairs = pairs[np.abs(turn(np.diff(found.boxes[pairs, 4])[:, 0])) < IN_LINE_RADIANS]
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
    pieces = np.flatnonzero(is_piece)
    usual_px = float(np.median(found.boxes[:, 2]))
    chains = [pieces[rows] for rows in _chains(traced.boxes[pieces], usual_px)]
    long = Candidates(
        canonical(whole_boxes(tracer, image, traces, confidence, chains)),
        np.array([_confidence(confidence[chain]) for chain in chains]),
        np.array([traced.class_shares[chain].mean(axis=0) for chain in chains]),
        np.ones(len(chains)),
        np.zeros(len(chains), bool),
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
    linked = (askew < IN_LINE_RADIANS) & (np.abs(across) < IN_LINE_WIDTHS * width)
    bridged = plainly_long & (askew < IN_LINE_RADIANS / 3) & (gap < _GAP_WIDTHS * width)
    linked &= (gap < -3 * width) | bridged
    links = coo_array((linked[linked], (first[linked], second[linked])), shape=(len(pieces),) * 2)
    group = connected_components(links, directed=False)[1]
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])


def _swallowed(found: Candidates, long: Indices) -> Mask:
    """Which boxes are only a stretch of a longer one. A doubtful box hides no sure one."""
    boxes = found.boxes
    outer, inner = pairs_within(KDTree(boxes[:, :2], balanced_tree=False), long, boxes[long, 2] / 2)
    whole, part = boxes[outer], boxes[inner]
    within = (
        (part[:, 2] < whole[:, 2])
        & (found.confidence[outer] >= np.minimum(found.confidence[inner], 0.5))
        & lie_on(whole, part, whole[:, 2] / 2 - part[:, 2] / 4)
    )
    return np.isin(np.arange(len(boxes)), inner[within])
