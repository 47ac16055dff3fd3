"""A YOLO data set's `data.yaml`: its classes, and where each split's photos are."""

import os
from pathlib import Path
from typing import Any

from linewatch.errors import LinewatchError
from linewatch.station.yaml_file import read_mapping
from linewatch_lab.dataset import files as disk

# Where labelImg, Label Studio and Darknet keep the classes, a name a line.
CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_SPLIT_KEYS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def read_layout(
    root: Path, files: list[Path], file: Path | None
) -> tuple[tuple[str, ...], dict[str, list[Path]]]:
    """Either is empty where the files do not say."""
    keys = {disk.tidy(k).lower(): value for k, value in read_mapping(file).items()} if file else {}
    splits: dict[str, list[Path]] = {}
    for key, split in _SPLIT_KEYS.items():
        if file and keys.get(key):
            splits[split] = list(
                dict.fromkeys(splits.get(split, []) + _photos(file, keys, key, files))
            )
    if file and "names" in keys:
        return _classes(file, keys["names"]), splits
    if listing := next((f for f in files if f.name.lower() in CLASS_LISTS), None):
        return _classes(listing, _lines(listing)), splits
    return (), splits


def _classes(file: Path, names: object) -> tuple[str, ...]:
    if isinstance(names, dict):
        by_id = {str(key).removesuffix(".0"): name for key, name in names.items()}
        names = [by_id.get(str(class_id)) for class_id in range(len(by_id))]
    if not (
        isinstance(names, list) and names and all(isinstance(n, str | int | float) for n in names)
    ):
        raise LinewatchError(f"{file}: 'names' must list the classes, or number them from 0.")
    classes = tuple(map(disk.tidy, names))
    if len(set(classes)) < len(classes):
        raise LinewatchError(f"{file}: 'names' has a class twice.")
    return classes


def _photos(file: Path, keys: dict[str, Any], key: str, files: list[Path]) -> list[Path]:
    entries, root = (
        keys[key] if isinstance(keys[key], list) else [keys[key]],
        keys.get("path") or ".",
    )
    if not all(isinstance(entry, str | int) for entry in (root, *entries)):
        raise LinewatchError(f"{file}: 'path' and '{key}' must each name a folder or a file.")
    photos: list[Path] = []
    for entry in dict.fromkeys(entries):
        if len(Path(f"{root}/{entry}".replace("\\", "/")).parts) > disk.MAX_PATH_PARTS:
            raise LinewatchError(f"{file}: {key}: over the limit of {disk.MAX_PATH_PARTS} folders.")
        place = _locate(file.parent, str(root), str(entry))
        if not place:
            if key == "test":  # exports name a test split whether or not they hold one
                continue
            raise LinewatchError(f"{file}: {key}: found no '{entry!s:.200}' in {file.parent}.")
        if place.is_dir():
            photos += disk.with_suffix(disk.files_in(place), *disk.PHOTO_SUFFIXES)
            continue
        known = disk.Photos(files)
        for line in _lines(place):
            written = place.parent / line.replace("\\", "/")
            photo = written if os.path.isfile(written) else known.find(line, place.parent, key)  # noqa: PTH113
            if not photo:
                raise LinewatchError(f"{place}: found no photo '{line:.200}'.")
            photos.append(photo)
    return photos


def _lines(file: Path) -> list[str]:
    try:
        return disk.read_list(file)
    except ValueError as error:
        raise LinewatchError(f"{file}: {error}.") from error


def _locate(folder: Path, root: str, entry: str) -> Path | None:
    """Data sets move, so a path that leads nowhere is sought by its tail beside `data.yaml`."""
    written, base = (Path(text.strip().replace("\\", "/")) for text in (entry, root))
    parts = [part for part in written.parts if part not in {"..", "/"}]
    tails = [folder.joinpath(*parts[start:]) for start in range(max(len(parts), 1))]
    # A bare `images` is no stand-in for a `val/images` that is missing.
    tails = [tail for tail in tails if tail == tails[0] or tail != folder / "images"]
    moved = [folder.joinpath(*base.parts[start:], *parts) for start in range(1, len(base.parts))]
    places = [tails[0], folder / base / written, *moved, *tails]
    return next(filter(None, map(_in_any_case, places)), None)


def _in_any_case(path: Path) -> Path | None:
    if os.path.exists(path):  # noqa: PTH110  Path's own raises if the name is too long.
        return path
    if path.parent == path or not (parent := _in_any_case(path.parent)) or not parent.is_dir():
        return None
    return next(
        (p for p in parent.iterdir() if disk.folded(p.name) == disk.folded(path.name)), None
    )
