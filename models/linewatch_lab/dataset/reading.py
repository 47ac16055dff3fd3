"""Telling which format a data set is in, and reading it."""

import re
from pathlib import Path

import numpy as np

from linewatch.errors import LinewatchError
from linewatch.station.detection import MAX_CLASS_CHARACTERS, MAX_CLASSES
from linewatch.station.settings import MAX_NAME_CHARACTERS
from linewatch_lab.dataset import files as disk
from linewatch_lab.dataset.coco import read_coco
from linewatch_lab.dataset.contents import Contents, Dataset, Item
from linewatch_lab.dataset.faults import Fault, listed
from linewatch_lab.dataset.voc import read_voc
from linewatch_lab.dataset.yolo import read_yolo

# With this share of plain boxes, a data set cannot teach direction: all its labels go upright.
_UPRIGHT_FROM = 0.05
_FAULTS_SHOWN = 20
_YAML = (".yaml", ".yml")
# A set that holds this file was labelled by a station, and nobody has checked it yet.
MODEL_LABELLED = "model-labelled.json"


def read_dataset(path: Path) -> Dataset:
    """Read every label, so that a broken one shows before any work starts."""
    dataset = read_despite_faults(path)
    refuse_broken(dataset.faults)
    return dataset


def refuse_broken(faults: tuple[Fault, ...]) -> None:
    if broken := [fault for fault in faults if fault.broken]:
        raise LinewatchError("\n".join(["Mend these first:", *listed(broken, _FAULTS_SHOWN)]))


def read_despite_faults(path: Path) -> Dataset:
    """All that can be read. The rest is in the data set's `faults`."""
    if not path.exists():
        raise LinewatchError(f"No such file or folder: {path}")
    faults = list[Fault]()
    try:
        files = disk.files_in(root := _root(path))
        kind, (classes, parts) = _read(path, root, files, faults)
        _check_classes(classes)
    except (ValueError, OSError) as error:
        raise LinewatchError(f"{path}: {error}.") from error
    splits = {
        split: [_each_label_once(item, faults) for item in parts[split]]
        for split in ("train", "val", "test")
        if parts.get(split)
    }
    upright = [label.is_upright for items in splits.values() for i in items for label in i.labels]
    if not upright and not any(fault.broken for fault in faults):
        advice = (
            f"{path} leads to no labelled images. It needs YOLO's text files, in a 'labels' folder "
            "for each 'images' folder, or a COCO JSON file, or Pascal VOC's XML files."
        )
        raise LinewatchError("\n".join([advice, *listed(faults, 3)]))
    return Dataset(
        (root.resolve().name or "station")[:MAX_NAME_CHARACTERS],
        classes,
        splits,
        oriented=bool(upright and np.mean(upright) < _UPRIGHT_FROM),
        format=kind,
        faults=tuple(dict.fromkeys(faults)),
        model_labelled=any(file.name == MODEL_LABELLED for file in files),
    )


def _check_classes(classes: tuple[str, ...]) -> None:
    """Now, and not when the trained station is written."""
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"it has {len(classes):,} classes, over the limit of {MAX_CLASSES:,}")
    for name in classes:
        if len(name) > MAX_CLASS_CHARACTERS or "\0" in name:
            limit = f"the limit of {MAX_CLASS_CHARACTERS} characters"
            raise ValueError(f"the class {name[:40]!r} has a NUL, or is over {limit}")


def _root(path: Path) -> Path:
    """The photos of a folder of annotations lie beside it."""
    folder = path if path.is_dir() else path.parent
    if folder.resolve().name.lower() != "annotations" or path.suffix.lower() in _YAML:
        return folder
    has_photos = disk.with_suffix(disk.files_in(folder), *disk.PHOTO_SUFFIXES)
    return folder if has_photos else folder.resolve().parent


def _read(path: Path, root: Path, files: list[Path], faults: list[Fault]) -> tuple[str, Contents]:
    if path.is_file() and path.suffix.lower() == ".json":
        return "COCO", read_coco(root, [path], files, faults)
    if path.is_file() and path.suffix.lower() not in _YAML:
        raise ValueError("give the data set's folder, its data.yaml, or its COCO JSON file")
    if file := path if path.is_file() else _data_yaml(files):
        return "YOLO", read_yolo(file.parent, files, file, faults)
    # Other JSON and XML files may lie about, so a format counts only if it gives something.
    coco = read_coco(root, disk.with_suffix(files, ".json"), files, faults)
    if coco[1] or faults:
        return "COCO", coco
    voc = read_voc(root, files, faults)
    if voc[0] or faults:
        return "Pascal VOC", voc
    return "YOLO", read_yolo(root, files, None, faults)


def _data_yaml(files: list[Path]) -> Path | None:
    """The outermost YAML file that has the usual name, or else names classes."""
    found = disk.with_suffix(files, *_YAML)
    usual = [file for file in found if file.stem.lower() in {"data", "dataset"}]
    found = usual or [file for file in found if re.search(r"(?m)^names *:", _text(file))]
    depth = min((len(file.parts) for file in found), default=0)
    found = [file for file in found if len(file.parts) == depth]
    found = [file for file in found if file.name == "data.yaml"] or found
    if len(found) > 1:
        raise ValueError(f"it holds both {found[0]} and {found[1]}. Name the one that you mean")
    return found[0] if found else None


def _text(file: Path) -> str:
    return disk.read_bytes(file).replace(b"\0", b"").decode("ascii", "ignore")


def _each_label_once(item: Item, faults: list[Fault]) -> Item:
    """No detector can find one object twice."""
    labels = {(label.class_id, label.outline.tobytes()): label for label in item.labels}
    if repeats := len(item.labels) - len(labels):
        reason = f"labels that repeat another exactly are left out: {repeats}"
        faults.append(Fault(item.path, None, reason, broken=False))
    return Item(item.path, list(labels.values()))
