"""A YOLO data set on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from linewatch.capture.decoding import pixels_of
from linewatch.capture.files import list_files
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.station.settings import Capture
from linewatch.station.yaml_file import read_mapping
from linewatch_lab.labels import Label, boxes_of, read_labels
from linewatch_lab.sample import Sample

_SPLIT_KEYS = {"train": "train", "val": "val", "valid": "val", "test": "test"}
# With this share of plain boxes, a data set cannot teach direction: all its labels go upright.
_UPRIGHT_FROM = 0.05


@dataclass(frozen=True)
class Item:
    path: Path
    labels: list[Label]


@dataclass(frozen=True)
class Dataset:
    name: str
    classes: tuple[str, ...]
    splits: dict[str, list[Item]]
    oriented: bool

    def load(self, item: Item, capture: Capture) -> Sample:
        """Decoded just as `inspect` decodes it."""
        try:
            image = pixels_of(item.path, capture)
        except UnreadableError as error:
            raise LinewatchError(f"{item.path}: {error}") from error
        boxes = boxes_of(item.labels, image.shape[1], image.shape[0], oriented=self.oriented)
        classes = np.array([label.class_id for label in item.labels], np.intp)
        return Sample(image, boxes, classes, np.ones(len(boxes)))


def read_dataset(path: Path) -> Dataset:
    """Read `data.yaml` and every label, so that a fault shows before any work starts."""
    file = path / "data.yaml" if path.is_dir() else path
    keys = read_mapping(file)
    classes = _classes(file, keys.get("names"))
    splits = {
        split: [
            Item(image, read_labels(_label_file(image), len(classes)))
            for image in _images(file, keys, key)
        ]
        for key, split in _SPLIT_KEYS.items()
        if keys.get(key)
    }
    splits = {split: items for split, items in splits.items() if items}
    upright = [label.is_upright for items in splits.values() for i in items for label in i.labels]
    if not upright:
        advice = "It needs 'train' or 'val', and a 'labels' folder for each 'images' folder."
        raise LinewatchError(f"{file} leads to no labelled images. {advice}")
    name = file.resolve().parent.name or "station"
    return Dataset(name[:100], classes, splits, oriented=bool(np.mean(upright) < _UPRIGHT_FROM))


def _classes(file: Path, names: object) -> tuple[str, ...]:
    if isinstance(names, dict):
        by_id = {str(key): name for key, name in names.items()}
        names = [by_id.get(str(class_id)) for class_id in range(len(by_id))]
    if not (isinstance(names, list) and names and all(isinstance(n, str | int) for n in names)):
        raise LinewatchError(f"{file}: 'names' must list the classes, or number them from 0.")
    if len(set(names)) < len(names):
        raise LinewatchError(f"{file}: 'names' has a class twice.")
    return tuple(str(name) for name in names)


def _images(file: Path, keys: dict[str, Any], key: str) -> list[Path]:
    images: list[Path] = []
    for entry in keys[key] if isinstance(keys[key], list) else [keys[key]]:
        place = _locate(file.parent, str(keys.get("path") or "."), str(entry))
        if not place:
            if key == "test":  # exports name a test split whether or not they hold one
                continue
            raise LinewatchError(f"{file}: {key}: found no '{entry}' in {file.parent}.")
        if place.suffix == ".txt":
            lines = place.read_text(encoding="utf-8-sig").splitlines()
            images += [place.parent / line.strip() for line in lines if line.strip()]
        elif any(place.iterdir()):
            images += list_files([place]).files
    return images


def _locate(folder: Path, root: str, entry: str) -> Path | None:
    """Data sets move, so a path that leads nowhere is sought by its tail beside `data.yaml`."""
    written = Path(entry.replace("\\", "/"))
    parts = [part for part in written.parts if part not in {"..", "/"}]
    tails = [folder.joinpath(*parts[start:]) for start in range(max(len(parts) - 1, 1))]
    return next((p for p in [*tails[:1], folder / root / written, *tails] if p.exists()), None)


def _label_file(image: Path) -> Path:
    parts = list(image.with_suffix(".txt").parts)
    if "images" in parts and not Path(*parts).exists():
        parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
    return Path(*parts)
