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
        for kind in ("images", "labels"):
            (out / kind / split).mkdir(parents=True, exist_ok=True)
        jpeg = cv2.imencode(".jpg", sample.image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
        (out / "images" / split / f"{index:05}.jpg").write_bytes(jpeg.tobytes())
        points = (corners(sample.boxes) / sample.image.shape[::-1]).reshape(-1, 8)
        rows = np.column_stack([sample.classes, points])
        np.savetxt(out / "labels" / split / f"{index:05}.txt", rows, ["%d"] + ["%.6f"] * 8)
    return out / "data.yaml"
