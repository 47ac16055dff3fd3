"""Writing rendered frames as a YOLO data set of oriented boxes."""

from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from linewatch.boxes import corners
from linewatch.report.run_folder import claim
from linewatch_lab.books import scene as books
from linewatch_lab.render import hulls, rods
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample

_SCENES = {
    "hulls": (hulls.random_frame, hulls.CLASSES),
    "rods": (rods.random_frame, rods.CLASSES),
    "books": (books.random_frame, books.CLASSES),
}
_STREAM = 7  # keeps these frames apart from those that the shipped models were trained on


def synthesise(scene: str, count: int, seed: int, out: Path, *, overwrite: bool) -> Path:
    """Returns the path of `data.yaml`."""
    render, names = _SCENES[scene]
    claim(out, ("data.yaml", "images", "labels"), overwrite=overwrite)
    (out / "data.yaml").write_text(
        f"train: images/train\nval: images/val\nnames: [{', '.join(names)}]\n"
    )
    for index in track(range(count), "Rendering", transient=True):
        sample = render(Chance(seed, index, _STREAM)).labelled()
        split = "val" if index % 5 == 1 else "train"
        write_sample(sample, out, f"{split}/{index:05}.jpg", oriented=True)
    return out / "data.yaml"


def write_sample(sample: Sample, folder: Path, name: str, *, oriented: bool) -> None:
    """Write `images/NAME` and its YOLO label file."""
    picture, labels = folder / "images" / name, (folder / "labels" / name).with_suffix(".txt")
    for path in (picture, labels):
        path.parent.mkdir(parents=True, exist_ok=True)
    image = sample.image[..., ::-1] if sample.image.ndim == 3 else sample.image
    options = [cv2.IMWRITE_JPEG_QUALITY, 92] if picture.suffix == ".jpg" else []
    picture.write_bytes(cv2.imencode(picture.suffix, image, options)[1].tobytes())
    points = corners(sample.boxes) / image.shape[1::-1]
    if not oriented:
        low, high = points.min(axis=1).clip(0, 1), points.max(axis=1).clip(0, 1)
        points = np.stack([(low + high) / 2, high - low], axis=1)
    rows = np.column_stack([sample.classes, points.reshape(-1, 8 if oriented else 4)])
    np.savetxt(labels, rows, ["%d"] + ["%.6f"] * (rows.shape[1] - 1))
