"""The data set of one run: its source, its classes, its size and its augmented copies."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from linewatch.errors import LinewatchError, suggestion
from linewatch.station.section import Section
from linewatch.station.settings import Capture
from linewatch_lab.dataset import Dataset, Item, Label, read_dataset, with_validation
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.scenes import SCENES
from linewatch_lab.sample import VISIBLE_ENOUGH
from linewatch_lab.study.augmenters import AUGMENTERS, Move
from linewatch_lab.study.bench import Bench, file_digest
from linewatch_lab.synthesis import write_picture, write_scenes

_Scenes = Annotated[int, Field(ge=1, le=100_000)]
_SEED = 77  # not the default of `synth`, so that a station from that is not tested on its frames


class Render(Section):
    """How many scenes each split gets, and their longer side if not the camera's."""

    train: _Scenes = 120
    val: _Scenes = 15
    test: _Scenes = 45
    side_px: Annotated[int, Field(ge=64, le=4096)] | None = None


def source(bench: Bench, data: str, render: Render) -> Dataset:
    """A scene's frames or a data set, with `train`, `val` and `test`.

    `val` sets the confidence, so it never scores: a set that has no `test` is scored on its own
    `val`, and some of `train` takes that one's place.
    """

    def make() -> Dataset:
        if data in SCENES:
            place = bench.place(data, render.model_dump())
            homes = ["test"] * render.test + ["val"] * render.val + ["train"] * render.train
            bench.once(place, lambda p: write_scenes(data, homes, _SEED, p, render.side_px).name)
            return replace(read_dataset(place), name=data)
        dataset = with_validation(read_dataset(Path(data)))
        if "test" not in (splits := dataset.splits):
            dataset = with_validation(replace(dataset, splits={"train": splits["train"]}))
            dataset = replace(dataset, splits=dataset.splits | {"test": splits["val"]})
        train, test = ({item.path for item in dataset.splits[s]} for s in ("train", "test"))
        if both := train & test:
            raise LinewatchError(
                f"{min(both)} would be both trained on and scored. A study needs photos for each."
            )
        return dataset

    return bench.held((data, render), make)


def digest(dataset: Dataset) -> str:
    """Changes with any picture, label or split, but not with where they lie."""
    total = hashlib.sha256(repr((dataset.classes, dataset.oriented)).encode())
    for split, items in dataset.splits.items():
        for item in items:
            labels = [(label.class_id, label.outline.tolist()) for label in item.labels]
            total.update(repr((split, file_digest(item.path), labels)).encode())
    return total.hexdigest()


def of_classes(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """The pictures that show these classes or only background, with no other class labelled."""
    for name in names:
        if name not in dataset.classes:
            raise LinewatchError(f"only: no class '{name}'. {suggestion(name, dataset.classes)}")
    ids = {dataset.classes.index(name): new for new, name in enumerate(names)}
    return _relabelled(dataset, tuple(names), ids)


def merged(dataset: Dataset) -> Dataset:
    return _relabelled(dataset, ("object",), dict.fromkeys(range(len(dataset.classes)), 0))


def _relabelled(dataset: Dataset, classes: tuple[str, ...], ids: dict[int, int]) -> Dataset:
    splits: dict[str, list[Item]] = {split: [] for split in dataset.splits}
    for split, items in dataset.splits.items():
        for item in items:
            kept = [replace(x, class_id=ids[x.class_id]) for x in item.labels if x.class_id in ids]
            if kept or not item.labels:
                splits[split].append(replace(item, labels=kept))
    return replace(dataset, classes=classes, splits=splits)


def nested(items: list[Item], count: int, repeat: int) -> list[Item]:
    """Within a repeat, a smaller set is part of every larger one."""
    return [items[index] for index in sorted(Chance(repeat).permutation(len(items))[:count])]


def augmented(dataset: Dataset, names: Sequence[str], repeat: int, folder: Path) -> Dataset:
    """With a copy of each training picture for each of these augmenters, written to `folder`."""
    copies = []
    for index, item in enumerate(dataset.splits["train"] if names else []):
        image = dataset.load(item, Capture(colour=True)).image
        for number, name in enumerate(names):
            changed, move = AUGMENTERS[name](Chance(repeat, index, number), image)
            write_picture(changed, path := folder / f"{index:05}-{number}-{name}.jpg")
            labels = (moved_label(label, move, image.shape[1::-1]) for label in item.labels)
            copies.append(Item(path, [label for label in labels if label]))
    return replace(dataset, splits=dataset.splits | {"train": dataset.splits["train"] + copies})


def moved_label(label: Label, move: Move, size_px: tuple[int, ...]) -> Label | None:
    """The outline, moved and cut at the picture's edge, or None if too little of it is left."""
    corners = label.outline * size_px
    # Points along the sides too, since an elastic move bends them.
    points = np.linspace(corners, np.roll(corners, 1, axis=0), 4, endpoint=False).reshape(-1, 2)
    if np.array_equal(moved := move(points), points):
        return label
    hull = cv2.convexHull(moved.astype(np.float32))
    frame = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size_px).astype(np.float32)
    area, inside = cv2.intersectConvexConvex(hull, frame)
    if area <= VISIBLE_ENOUGH * cv2.contourArea(hull):
        return None
    return replace(label, outline=inside.reshape(-1, 2) / np.array(size_px))
