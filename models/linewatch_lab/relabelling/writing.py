"""The exported folder: a YOLO data set, the same for CVAT, and the same for Label Studio."""

import hashlib
import io
import json
import re
from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import Any
from zipfile import ZipFile

import numpy as np
from PIL import ExifTags, Image
from ruamel.yaml import YAML

from linewatch.boxes import Floats, corners, turn
from linewatch.capture.decoding import Picture, pixels_of, read_file
from linewatch.errors import UnreadableError
from linewatch.pixels import png
from linewatch.records import digest
from linewatch.station.settings import Capture
from linewatch_lab.dataset.files import files_in
from linewatch_lab.dataset.reading import MODEL_LABELLED
from linewatch_lab.relabelling import label_studio
from linewatch_lab.relabelling.cases import Case

_YOLO = ("data.yaml", "train.txt", "images", "labels")
WRITTEN = (*_YOLO, "cvat.zip", "label-studio.json", "label-studio.xml", MODEL_LABELLED)
_UPRIGHT_WITHIN = np.radians(3)


def write_set(folder: Path, cases: list[Case], skipped: Counter[str]) -> dict[str, Any]:
    """Returns what the file that marks the set as model-labelled holds."""
    classes = list(dict.fromkeys(n for case in cases for n in (*case.result.counts, *case.labels)))
    # A station that learned from upright boxes gets upright ones back.
    oriented = any((np.abs(turn(2 * c.boxes[:, 4])) > 2 * _UPRIGHT_WITHIN).any() for c in cases)
    for kind in ("images", "labels"):
        (folder / kind / "train").mkdir(parents=True)
    frames: dict[str, dict[str, Any]] = {}
    tasks = []
    for case in sorted(cases, key=lambda case: (case.result.source, case.result.video_frame or 0)):
        try:
            data, suffix, size_px = _for_browsers(case.fetch())
        except UnreadableError:
            skipped["whose picture cannot be read"] += 1
            continue
        if (content := hashlib.sha256(data).hexdigest()[:12]) in frames:
            skipped["with the same picture as another"] += 1
            continue
        stem = re.sub(r"[^A-Za-z0-9]+", "-", PureWindowsPath(case.result.source).stem)[:40]
        name = f"{stem}-{content}".lstrip("-")
        photo, boxes = f"images/train/{name}{suffix}", case.boxes
        if not oriented:
            boxes = _squared(boxes)
        (folder / photo).write_bytes(data)
        rows = corners(boxes).reshape(-1, 8) if oriented else boxes[:, :4]
        shares = rows / np.resize(size_px, rows.shape[1])
        (folder / f"labels/train/{name}.txt").write_text(
            "".join(
                f"{classes.index(label)} {' '.join(f'{share:.6f}' for share in row)}\n"
                for label, row in zip(case.labels, shares.tolist(), strict=True)
            )
        )
        tasks.append(label_studio.task(case, boxes, photo, size_px))
        origin = case.result.model_dump(exclude={"counts", "alarms", "objects"})
        frames[content] = {"photo": photo, "reason": case.reason, "note": case.note, **origin}
    keys = {"train": "train.txt", "names": dict(enumerate(classes))}
    writer = YAML()
    writer.version = (1, 1)  # so that `no` and `on` are quoted, for tools that read them as truths
    writer.dump(keys, folder / "data.yaml")
    (folder / "train.txt").write_text("".join(f"./{frame['photo']}\n" for frame in frames.values()))
    with ZipFile(folder / "cvat.zip", "w") as archive:
        for file in sorted(folder.rglob("*")):
            if file.is_file() and file.relative_to(folder).parts[0] in _YOLO:
                archive.write(file, file.relative_to(folder))
    (folder / "label-studio.json").write_text(json.dumps(tasks) + "\n")
    (folder / "label-studio.xml").write_bytes(label_studio.interface(classes))
    mark = {
        "format_version": 1,
        "about": "These labels are a model's own. Delete this file once they are corrected.",
        "boxes": "oriented" if oriented else "upright",
        "digest": _digest(folder),
        "frames": list(frames.values()),
    }
    (folder / MODEL_LABELLED).write_text(json.dumps(mark, indent=2) + "\n")
    return mark


def is_as_written(folder: Path) -> bool:
    """Whether this is an export in which nobody has changed a label or added a file."""
    try:
        return bool(json.loads((folder / MODEL_LABELLED).read_bytes())["digest"] == _digest(folder))
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _digest(folder: Path) -> str:
    photos = [file.name for file in files_in(folder / "images")]
    labels = [(file.name, file.read_text()) for file in files_in(folder / "labels")]
    return digest(photos, labels)


def _squared(boxes: Floats) -> Floats:
    """Nearly upright boxes as centre, width, height and no angle."""
    standing = np.abs(np.sin(boxes[:, 4:])) > 0.5
    sides = np.where(standing, boxes[:, [3, 2]], boxes[:, 2:4])
    return np.column_stack([boxes[:, :2], sides, np.zeros(len(boxes))])


def _for_browsers(picture: Picture) -> tuple[bytes, str, tuple[int, int]]:
    """The file itself if every tool shows it as the station saw it, and else a PNG of that."""
    original = read_file(picture) if isinstance(picture, Path) else picture
    image = pixels_of(original, Capture(colour=True))
    size_px = image.shape[1], image.shape[0]
    if isinstance(original, bytes):
        with Image.open(io.BytesIO(original)) as header:
            suffix = {"JPEG": ".jpg", "PNG": ".png"}.get(header.format or "")
            turned = header.getexif().get(ExifTags.Base.Orientation, 1) != 1
            if suffix and header.mode in {"L", "RGB"} and not turned:
                return original, suffix, size_px
    return png(image), ".png", size_px
