"""What to know about a data set before training on it."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linewatch.boxes import Floats
from linewatch_lab.dataset.contents import Dataset, Item
from linewatch_lab.dataset.copies import copy_groups
from linewatch_lab.dataset.faults import Fault
from linewatch_lab.dataset.labels import boxes_of
from linewatch_lab.dataset.reading import refuse_broken
from linewatch_lab.dataset.splitting import validation_rows
from linewatch_lab.dataset.thumbnails import Thumbnail, thumbnails


@dataclass(frozen=True)
class Leak:
    """A photo that is held back to test the model, and a near-duplicate in an earlier split."""

    split: str
    item: Item
    other_split: str
    other: Item


@dataclass(frozen=True)
class Survey:
    """`dataset` has 'train' and 'val'. `sizes_px` has a length and width for a class's labels."""

    dataset: Dataset
    split_made: bool
    photo_sizes_px: Counter[tuple[int, int]]
    sizes_px: dict[str, Floats]
    distinct_photos: int
    leaks: list[Leak]

    def usable(self) -> Dataset:
        """Raises if a label or a photo is broken."""
        refuse_broken(self.dataset.faults)
        return self.dataset

    def counts(self, split: str) -> dict[str, int]:
        """The labels of each class."""
        found = Counter(label.class_id for i in self.dataset.splits[split] for label in i.labels)
        return {name: found[class_id] for class_id, name in enumerate(self.dataset.classes)}

    def facts(self) -> dict[str, Any]:
        """For a model card. The digest is of the photos' names, splits and labels."""
        dataset, digest = self.dataset, hashlib.sha256()
        for split, items in dataset.splits.items():
            for item in items:
                labels = [
                    (dataset.classes[x.class_id], x.outline.round(5).tolist()) for x in item.labels
                ]
                digest.update(ascii((split, item.path.name, labels)).encode())
        return {
            "name": dataset.name,
            "format": dataset.format,
            "digest": digest.hexdigest()[:12],
            "boxes": "oriented" if dataset.oriented else "upright",
            "model_labelled": dataset.model_labelled,
            "split_made": self.split_made,
            "photos": {split: len(items) for split, items in dataset.splits.items()},
            "labels": {split: self.counts(split) for split in dataset.splits},
            "distinct_photos": self.distinct_photos,
            "near_duplicates_across_splits": len(self.leaks),
            "left_out": sum(not fault.broken for fault in dataset.faults),
        }


def with_validation(dataset: Dataset) -> Dataset:
    """With 'train' and 'val', split as `survey` splits it."""
    return dataset if {"train", "val"} <= set(dataset.splits) else survey(dataset).usable()


def survey(dataset: Dataset, *, split: bool = True) -> Survey:
    """Looks at every photo once. With `split`, makes 'train' and 'val' if one is lacking."""
    items = [item for part in dataset.splits.values() for item in part]
    homes = [name for name, part in dataset.splits.items() for _ in part]
    looks = thumbnails(items)
    faults = dataset.faults + tuple(look for look in looks if isinstance(look, Fault))
    rows = [row for row, look in enumerate(looks) if isinstance(look, Thumbnail)]
    seen = [look for look in looks if isinstance(look, Thumbnail)]
    groups = [[rows[index] for index in group] for group in copy_groups(seen)]
    splits, made = dataset.splits, split and bool(items) and not {"train", "val"} <= set(homes)
    if made:
        pool = homes.count(homes[0])
        within = [[row for row in group if row < pool] for group in groups]
        held = validation_rows(items[:pool], within)
        homes[:pool] = ["val" if row in held else "train" for row in range(pool)]
        if not held:  # too few photos to spare one, so the same ones serve twice
            groups = [
                group + [len(items) + row for row in inside]
                for group, inside in zip(groups, within, strict=True)
            ]
            items, homes = items + items[:pool], homes + ["val"] * pool
        splits = {
            name: [item for item, home in zip(items, homes, strict=True) if home == name]
            for name in ("train", "val", "test")
            if name in homes
        }
    return Survey(
        replace(dataset, splits=splits, faults=faults),
        made,
        Counter((look.width_px, look.height_px) for look in seen),
        _sizes_px(dataset, seen),
        len(groups),
        [leak for group in groups for leak in _leaks([(homes[r], items[r]) for r in group])],
    )


def _leaks(group: list[tuple[str, Item]]) -> list[Leak]:
    first = min(group, key=lambda photo: ("train", "val", "test").index(photo[0]))
    return [Leak(*photo, *first) for photo in group if photo[0] != first[0]]


def _sizes_px(dataset: Dataset, photos: list[Thumbnail]) -> dict[str, Floats]:
    boxes = [
        boxes_of(p.item.labels, p.width_px, p.height_px, oriented=dataset.oriented) for p in photos
    ]
    sizes = np.concatenate([np.empty((0, 5)), *boxes])[:, 2:4]
    classes = np.array([label.class_id for photo in photos for label in photo.item.labels])
    return {name: sizes[classes == class_id] for class_id, name in enumerate(dataset.classes)}
