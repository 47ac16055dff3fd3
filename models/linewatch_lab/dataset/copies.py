"""Grouping near-duplicate photos without comparing each with every other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from linewatch.boxes import Floats, Indices
from linewatch_lab.dataset.likeness import View, are_copies, signature
from linewatch_lab.dataset.thumbnails import Thumbnail

_VIEWS: tuple[View, ...] = ("whole", "middle")
_NEIGHBOURS = 4
_MIN_SIMILARITY = 0.93  # real copies' signatures measured 0.975 or more
_TREES, _LEAF = 12, 1000
_ROUNDS = 6


def copy_groups(photos: Sequence[Thumbnail]) -> list[list[int]]:
    """Each photo's index is in one group, with its copies and theirs."""
    groups, random = DisjointSet(range(len(photos))), np.random.default_rng(0)
    for view in _VIEWS:
        signatures = np.array([signature(getattr(photo, view)) for photo in photos])
        rows, tried = np.arange(len(photos)), set[tuple[int, int]]()
        # Many copies crowd each other's neighbours, so one of each group goes round again.
        for again in range(_ROUNDS):
            before = groups.n_subsets
            for pair in _likely_pairs(signatures, rows, random):
                if again and groups.subset_size(pair[0]) == 1:
                    continue
                if pair not in tried and not groups.connected(*pair):
                    tried |= {pair, pair[::-1]}
                    if are_copies(photos[pair[0]], photos[pair[1]], view):
                        groups.merge(*pair)
            if groups.n_subsets == before:
                break
            rows = np.array(sorted(min(group) for group in groups.subsets()))
    return sorted(sorted(group) for group in groups.subsets())


def _likely_pairs(
    signatures: Floats, rows: Indices, random: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """Each row with its nearest few, of all that share a leaf with it."""
    nearest: dict[int, dict[int, float]] = defaultdict(dict)
    for _ in range(_TREES if len(rows) > _LEAF else 1):
        for leaf in _leaves(signatures, rows, random):
            similarity = signatures[leaf] @ signatures[leaf].T
            np.fill_diagonal(similarity, -1)
            for _ in range(_NEIGHBOURS):
                best = np.arange(len(leaf)), similarity.argmax(axis=1)
                found = leaf.tolist(), leaf[best[1]].tolist(), similarity[best].tolist()
                for row, other, value in zip(*found, strict=True):
                    if value >= _MIN_SIMILARITY:
                        nearest[row][other] = value
                similarity[best] = -1
    for row, others in nearest.items():
        yield from ((row, other) for other in nlargest(_NEIGHBOURS, others, key=others.__getitem__))


def _leaves(signatures: Floats, rows: Indices, random: np.random.Generator) -> Iterator[Indices]:
    """A random projection tree. Copies lie close, so they seldom part in every tree."""
    if len(rows) <= _LEAF:
        if len(rows) > 1:
            yield rows
        return
    ends = signatures[random.choice(rows, 2, replace=False)]
    order = np.argsort(signatures[rows] @ (ends[0] - ends[1]), kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _leaves(signatures, half, random)
