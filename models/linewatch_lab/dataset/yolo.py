"""YOLO: a text file a photo, of boxes, oriented boxes and polygons in shares of its size."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from linewatch.errors import LinewatchError
from linewatch_lab.dataset import files as disk
from linewatch_lab.dataset.contents import Contents, Item
from linewatch_lab.dataset.data_yaml import CLASS_LISTS, read_layout
from linewatch_lab.dataset.faults import Fault, noting
from linewatch_lab.dataset.labels import OVERHANG, Label, checked, rectangle

MAX_UNNAMED_CLASSES = 1000


def read_yolo(root: Path, files: list[Path], file: Path | None, faults: list[Fault]) -> Contents:
    """`file` is `data.yaml`. Without one, the folders' names give the splits."""
    classes, splits = read_layout(root, files, file)
    finder = _LabelFiles()
    if not splits:
        photos = disk.with_suffix(files, *disk.PHOTO_SUFFIXES)
        labelled = {photo for photo in photos if finder.find(photo)}
        splits = defaultdict(list)
        for photo in sorted({*labelled, *disk.backgrounds(photos, labelled)}):
            splits[disk.split_of(photo.parent, root) or "train"].append(photo)
    items = {
        split: [Item(p, _labels(finder.find(p), len(classes), faults)) for p in photos]
        for split, photos in splits.items()
    }
    faults += [Fault(f, None, "it has no photo, so it is left out", False) for f in finder.unused()]
    if not classes:
        ids = [label.class_id for part in items.values() for i in part for label in i.labels]
        if file and ids:
            raise LinewatchError(f"{file}: 'names' must list the classes, or number them from 0.")
        classes = tuple(str(class_id) for class_id in range(max(ids, default=-1) + 1))
    return classes, items


class _LabelFiles:
    """A photo's label file lies beside it, or in `labels` where the photo is in `images`."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, Path]] = {}
        self._places: dict[Path, list[Path]] = {}
        self._used: set[Path] = set()

    def find(self, photo: Path) -> Path | None:
        if photo.parent not in self._places:
            self._places[photo.parent] = self._places_for(photo.parent)
        for place in self._places[photo.parent]:
            listing = self._listing(place)
            if file := listing.get(f"{photo.stem}.txt") or listing.get(
                disk.folded(f"{photo.stem}.txt")
            ):
                self._used.add(file)
                return file
        return None

    def unused(self) -> list[Path]:
        """Those that lie among used ones, and whose photo is nowhere in the set."""
        folders = {file.parent for file in self._used}
        texts = {
            f for place in folders for f in disk.with_suffix(self._listing(place).values(), ".txt")
        }
        return sorted(
            file
            for file in texts - self._used
            if not file.name.lower().startswith((".", "readme", *CLASS_LISTS))
            and disk.split_named(file.stem) != file.stem
        )

    def _places_for(self, folder: Path) -> list[Path]:
        for images in (folder, *folder.parents):
            if images.name.lower() in {"images", "jpegimages"}:
                labels = self._listing(images.parent).get("labels")
                return [folder, labels / folder.relative_to(images)] if labels else [folder]
        return [folder, folder / "labels"]

    def _listing(self, folder: Path) -> dict[str, Path]:
        if folder not in self._folders:
            paths = sorted(folder.iterdir()) if folder.is_dir() else []
            self._folders[folder] = {disk.folded(p.name): p for p in paths} | {
                p.name: p for p in paths
            }
        return self._folders[folder]


def _labels(file: Path | None, classes: int, faults: list[Fault]) -> list[Label]:
    labels: list[Label] = []
    if file:
        with noting(faults, file):
            for number, line in enumerate(disk.read_lines(file), 1):
                if fields := line.partition("#")[0].split():
                    with noting(faults, file, number):
                        labels.append(_label(fields, classes or MAX_UNNAMED_CLASSES))
    return labels


def _label(fields: list[str], classes: int) -> Label:
    class_id, *numbers = map(_number, fields)
    if not (class_id.is_integer() and 0 <= class_id < classes):
        raise ValueError(f"class {fields[0]:.20} is not one of 0 to {classes - 1}")
    if len(numbers) < 4 or len(numbers) % 2:
        raise ValueError("expected a class and then x, y, width, height, or pairs of x and y")
    if not all(-OVERHANG <= number <= 1 + OVERHANG for number in numbers):
        raise ValueError("coordinates must be shares of the picture's size, from 0 to 1")
    if len(numbers) > 4:
        return checked(int(class_id), np.array(numbers).reshape(-1, 2), is_upright=False)
    x, y, width, height = numbers
    outline = rectangle(x - width / 2, y - height / 2, width, height)
    return checked(int(class_id), outline, is_upright=True)


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        advice = ". Use a decimal point, and spaces between numbers" if "," in field else ""
        raise ValueError(f"{field!r:.40} is not a number{advice}") from None
