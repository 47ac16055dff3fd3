"""Choosing validation photos."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from linewatch_lab.dataset.contents import Item

VALIDATION_SHARE = 0.2
_BACKGROUND = -1


def validation_rows(items: Sequence[Item], copies: Sequence[Sequence[int]]) -> set[int]:
    """About a fifth of each class's photos, the same each time, with copies kept together.

    Training keeps every class. Copies part only if nothing could be held back otherwise.
    """
    groups, sources = DisjointSet(range(len(items))), dict[str, int]()
    for group in copies:
        for row in group:
            groups.merge(row, group[0])
    # Roboflow's name for a copy starts with its source's, however far it was cropped or sheared.
    for row, item in enumerate(items):
        if ".rf." in item.path.name:
            groups.merge(row, sources.setdefault(item.path.name.rpartition(".rf.")[0], row))
    together = sorted(sorted(group) for group in groups.subsets())
    return _choose(items, together) or _choose(items, [[row] for row in range(len(items))])


def _choose(items: Sequence[Item], groups: list[list[int]]) -> set[int]:
    groups = [groups[index] for index in np.random.default_rng(0).permutation(len(groups))]
    shown = [Counter(c for row in group for c in _classes(items[row])) for group in groups]
    holders, total, held = defaultdict(list), Counter[int](), Counter[int]()
    for index, photos in enumerate(shown):
        total.update(photos)
        for class_id in photos:
            holders[class_id].append(index)
    chosen = set[int]()

    def can_spare(index: int) -> bool:
        return index not in chosen and all(held[c] + n < total[c] for c, n in shown[index].items())

    for class_id in sorted(total, key=lambda class_id: (total[class_id], class_id)):
        wanted = VALIDATION_SHARE * total[class_id]
        for index in holders[class_id]:
            # Only if the class comes nearer to its share with this group than without.
            if held[class_id] + shown[index][class_id] / 2 < wanted and can_spare(index):
                chosen.add(index)
                held.update(shown[index])
        spare = list(filter(can_spare, holders[class_id]))
        if spare and not held[class_id] and class_id != _BACKGROUND:
            chosen.add(index := min(spare, key=lambda index: len(groups[index])))
            held.update(shown[index])
    labelled = any(class_id != _BACKGROUND for class_id in held)
    return {row for index in chosen for row in groups[index]} if labelled else set()


def _classes(item: Item) -> set[int]:
    return {label.class_id for label in item.labels} or {_BACKGROUND}
