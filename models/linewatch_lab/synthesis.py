"""Writing rendered frames as a YOLO data set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.progress import track

from linewatch.boxes import Pixels, corners
from linewatch.out_folder import claim
from linewatch.pixels import jpeg, png
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.scenes import SCENES
from linewatch_lab.sample import Sample

_STREAM = 7  # keeps these frames apart from those that the shipped models were trained on


def synthesise(scene: str, count: int, seed: int, out: Path, *, overwrite: bool) -> Path:
    """Every fifth scene is for validation. Returns the path of `data.yaml`."""
    claim(out, ("data.yaml", "images", "labels"), overwrite=overwrite)
    splits = ["val" if index % 5 == 1 else "train" for index in range(count)]
    return write_scenes(scene, splits, seed, out)


def write_scenes(
    name: str, splits: Sequence[str], seed: int, out: Path, side_px: int | None = None
) -> Path:
    """One scene for each entry of `splits`. `data.yaml` comes last, and marks the set as whole."""
    scene = SCENES[name]
    for index, split in enumerate(track(splits, "Rendering", transient=True)):
        frames = scene.frames(Chance(seed, index, _STREAM), side_px)
        for number, sample in enumerate(frames):
            stem = f"{index:05}" if len(frames) == 1 else f"{index:05}-{scene.classes[number]}"
            write_sample(sample.labelled(), out, f"{split}/{stem}.jpg", oriented=scene.oriented)
    folders = "".join(f"{split}: images/{split}\n" for split in dict.fromkeys(splits))
    (out / "data.yaml").write_text(f"{folders}names: [{', '.join(scene.classes)}]\n")
    return out / "data.yaml"


def write_picture(image: Pixels, path: Path) -> None:
    """A grey or RGB picture, as a .jpg or a .png."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jpeg(image, 92) if path.suffix == ".jpg" else png(image))


def write_sample(sample: Sample, folder: Path, name: str, *, oriented: bool) -> None:
    """Write `images/NAME` and its YOLO label file."""
    write_picture(sample.image, folder / "images" / name)
    labels = (folder / "labels" / name).with_suffix(".txt")
    labels.parent.mkdir(parents=True, exist_ok=True)
    points = corners(sample.boxes) / sample.image.shape[1::-1]
    if not oriented:
        low, high = points.min(axis=1).clip(0, 1), points.max(axis=1).clip(0, 1)
        points = np.stack([(low + high) / 2, high - low], axis=1)
    rows = np.column_stack([sample.classes, points.reshape(-1, 8 if oriented else 4)])
    np.savetxt(labels, rows, ["%d"] + ["%.6f"] * (rows.shape[1] - 1))
