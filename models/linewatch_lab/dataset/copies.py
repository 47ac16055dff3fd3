"""Grouping near-duplicate photos without comparing each with every other."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from linewatch.boxes import Floats, Indices
from linewatch_lab.dataset.likeness import View, are_copies, signature
from linewatch_lab.dataset.thumbnails import Thumbnail

_VIEWS: tuple[View, ...] = ("whole", "middle")
_NEIGHBOURS = 4
_MIN_SIMILARITY = 0.93  # real copies' signatures measured 0.975 or more
_TREES, _LEAF = 4, 1000
_ROUNDS = 6


def copy_groups(photos: Sequence[Thumbnail]) -> list[list[int]]:
    """Each photo's index is in one group, with its copies and theirs."""
    groups, random = DisjointSet(range(len(photos))), np.random.default_rng(0)
    for view in _VIEWS:
        signatures = np.array([signature(getattr(photo, view)) for photo in photos])
        rows, tried = np.arange(len(photos)), set[tuple[int, int]]()
        # Many copies crowd each other's neighbours, so one of each group goes round again.
        for _ in range(_ROUNDS):
            before = groups.n_subsets
            for pair in _likely_pairs(signatures, rows, random):
                if pair not in tried and not groups.connected(*pair):
                    tried.add(pair)
                    if are_copies(photos[pair[0]], photos[pair[1]], view):
                        groups.merge(*pair)
            if groups.n_subsets == before:
                break
            rows = np.array(sorted(min(group) for group in groups.subsets()))
    return sorted(sorted(group) for group in groups.subsets())


def _likely_pairs(
    signatures: Floats, rows: Indices, random: np.random.Generator
) -> Iterator[tuple[int, int]]:
    for _ in range(_TREES if len(rows) > _LEAF else 1):
        for leaf in _leaves(signatures, rows, random):
            similarity = signatures[leaf] @ signatures[leaf].T
            np.fill_diagonal(similarity, -1)
            count = min(_NEIGHBOURS, len(leaf))
            nearest = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
            near = np.take_along_axis(similarity, nearest, axis=1) >= _MIN_SIMILARITY
            pairs = np.column_stack([leaf[np.nonzero(near)[0]], leaf[nearest[near]]])
            yield from map(tuple, np.sort(pairs, axis=1).tolist())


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
