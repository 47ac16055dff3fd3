"""Telling which format a data set is in, and reading it."""

from pathlib import Path

import numpy as np

from linewatch.errors import LinewatchError
from linewatch_lab.dataset import files as disk
from linewatch_lab.dataset.contents import Contents, Dataset
from linewatch_lab.dataset.faults import Fault, listed
from linewatch_lab.dataset.voc import read_voc
from linewatch_lab.dataset.yolo import read_yolo

# With this share of plain boxes, a data set cannot teach direction: all its labels go upright.
_UPRIGHT_FROM = 0.05
_FAULTS_SHOWN = 20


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
    root, faults = path if path.is_dir() else path.parent, list[Fault]()
    try:
        kind, (classes, splits) = _read(path, root, faults)
    except (ValueError, OSError) as error:
        raise LinewatchError(f"{path}: {error}.") from error
    splits = {split: splits[split] for split in ("train", "val", "test") if splits.get(split)}
    upright = [label.is_upright for items in splits.values() for i in items for label in i.labels]
    if not upright and not any(fault.broken for fault in faults):
        advice = (
            f"{path} leads to no labelled images. It needs YOLO's text files, in a 'labels' folder "
            "for each 'images' folder, or a COCO JSON file, or Pascal VOC's XML files."
        )
        raise LinewatchError("\n".join([advice, *listed(faults, 3)]))
    oriented = bool(upright and np.mean(upright) < _UPRIGHT_FROM)
    name = root.resolve().name or "station"
    return Dataset(name[:100], classes, splits, oriented, kind, tuple(faults))


def _read(path: Path, root: Path, faults: list[Fault]) -> tuple[str, Contents]:
    files = disk.files_in(root)
    if path != root:
        return "YOLO", read_yolo(root, files, path, faults)
    if file := next((f for f in files if f.name == "data.yaml"), None):
        return "YOLO", read_yolo(file.parent, files, file, faults)
    if disk.with_suffix(files, ".xml"):
        return "Pascal VOC", read_voc(root, files, faults)
    return "YOLO", read_yolo(root, files, None, faults)
