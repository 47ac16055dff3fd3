"""One box for each object, from its several candidates. Only neighbours are compared."""

from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from linewatch.boxes import Floats, Indices, canonical, turn
from linewatch.detect.candidates import Candidates

_FINE_NEIGHBOURS_PX = 14
# Bhattacharyya distances. Two hulls side by side are 1.5 apart, and crossed at 30 degrees 0.25.
# Under the first, two boxes are of one object, and under the second they are averaged.
_PIECES, _WHOLE = (0.24, 0.08), (0.3, 0.17)


def suppress(found: Candidates, *, pieces: bool = True) -> Candidates:
    """Keep the best of each cluster, greedily, and average it with those that agree with it.

    `pieces` says that fine boxes in line may be stretches of one long object, and are all wanted.
    """
    if not len(found):
        return found
    found = found[np.argsort(-found.confidence, kind="stable")]
    better, worse = _neighbours(found, pieces).T
    apart = distance(found.boxes, better, worse)
    same_object, same_box = _PIECES if pieces else _WHOLE
    same = apart < same_object
    better, worse, apart = better[same], worse[same], apart[same]
    kept = np.ones(len(found), bool)
    while True:  # settles on what a greedy pass in order of confidence would keep
        survivors = np.ones(len(found), bool)
        survivors[worse[kept[better]]] = False
        if np.array_equal(survivors, kept):
            break
        kept = survivors
    agrees = kept[better] & (apart < same_box)
    leaders = np.flatnonzero(kept)
    return _averaged(
        found,
        leaders,
        np.concatenate([leaders, better[agrees]]),
        np.concatenate([leaders, worse[agrees]]),
    )


def _neighbours(found: Candidates, pieces: bool) -> Indices:
    tree = KDTree(found.boxes[:, :2], balanced_tree=False, compact_nodes=False)
    pairs = [tree.query_pairs(_FINE_NEIGHBOURS_PX, output_type="ndarray")]
    long = found.boxes[:, 2] > 2.5 * _FINE_NEIGHBOURS_PX
    large = np.flatnonzero(found.coarse | (long & (not pieces)))
    pairs.append(np.sort(pairs_within(tree, large, found.boxes[large, 2] / 2), axis=0).T)
    every = np.concatenate(pairs)
    return np.asarray(every[every[:, 0] != every[:, 1]])


def pairs_within(tree: KDTree, rows: Indices, reach_px: Floats) -> tuple[Indices, Indices]:
    """Each of these rows of the tree, paired with every row within its reach, itself included."""
    near = tree.query_ball_point(tree.data[rows], reach_px)
    own = np.repeat(rows, [len(others) for others in near])
    return own, np.fromiter(chain.from_iterable(near), np.intp)


def distance(boxes: Floats, first: Indices, second: Indices) -> Floats:
    """Between boxes taken as Gaussians. Unlike overlap, it is a few array operations."""
    x, y, length, width, angle = boxes.T
    mean, excess = (length**2 + width**2) / 24, (length**2 - width**2) / 24
    stretch, area = excess * np.cos(2 * angle), length * width / 12
    xx, yy, xy = (
        (term[first] + term[second]) / 2
        for term in (mean + stretch, mean - stretch, excess * np.sin(2 * angle))
    )
    dx, dy, determinant = x[first] - x[second], y[first] - y[second], xx * yy - xy**2
    shift = (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / determinant / 8
    return np.asarray(shift + np.log(determinant / (area[first] * area[second])) / 2)


def _averaged(found: Candidates, leaders: Indices, leader: Indices, member: Indices) -> Candidates:
    change = found.boxes[member] - found.boxes[leader]
    change[:, 4] = turn(change[:, 4])
    # A squarish box may agree with its leader while turned by a right angle.
    weight = found.confidence[member] ** 2 * (np.abs(change[:, 4]) < np.pi / 6)
    weight = weight / np.bincount(leader, weight)[leader]
    mean = csr_array((weight, (np.searchsorted(leaders, leader), np.arange(len(member)))))
    return Candidates(
        canonical(found.boxes[leaders] + mean @ change),
        found.confidence[leaders],
        mean @ found.class_shares[member],
        mean @ found.long_chance[member],
        found.coarse[leaders],
    )
