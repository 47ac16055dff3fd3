"""What `linewatch evaluate` writes."""

import base64
import json
from pathlib import Path

import cv2
import numpy as np
from jinja2 import ChoiceLoader, PackageLoader
from rich.progress import track

from linewatch.boxes import corners, scaled
from linewatch.capture.files import source_name
from linewatch.errors import LinewatchError
from linewatch.inspector import Inspector
from linewatch.pixels import resized
from linewatch.report.page import templates
from linewatch.report.run_folder import REPORT, claim
from linewatch.station.settings import Capture
from linewatch_lab.books.grading import book_figures
from linewatch_lab.dataset import Dataset
from linewatch_lab.evaluation.scoring import Scored, class_map, metrics, score

METRICS = "metrics.json"
_WORST_SHOWN = 8
_PICTURE_PX = 1400
# Blue, green, red.
_RIGHT, _INVENTED, _MISSED = (153, 211, 52), (48, 59, 255), (21, 204, 250)


def evaluate_into(
    out: Path, dataset: Dataset, station: str, split: str | None, *, overwrite: bool
) -> str:
    """Write the figures and the report, and return a summary."""
    split = split or next(name for name in ("val", "test", "train") if name in dataset.splits)
    if split not in dataset.splits:
        raise LinewatchError(f"The data set has no '{split}' images.")
    inspector = Inspector(station)
    settings = inspector.station.settings
    names, _ = class_map(settings.detect.classes, dataset.classes)
    claim(out, (METRICS, REPORT), overwrite=overwrite)
    items = track(dataset.splits[split], "Scoring", transient=True)
    pictures = [score(inspector, dataset, item) for item in items]
    confidence = settings.detect.confidence
    figures = {
        "format_version": 1,
        "station": settings.name,
        "station_version": inspector.station.version,
        "dataset": source_name(dataset.name),
        "split": split,
        "boxes": "oriented" if dataset.oriented else "upright",
        **metrics(pictures, names, confidence),
    }
    if settings.quality:
        figures["book"] = book_figures(pictures, names, confidence)
    (out / METRICS).write_text(json.dumps(figures, indent=2) + "\n")

    def mistakes(picture: Scored) -> int:
        right, found, labelled = picture.tally(confidence)
        return found + labelled - 2 * right

    worst = sorted(filter(mistakes, pictures), key=mistakes, reverse=True)[:_WORST_SHOWN]
    loaders = [PackageLoader("linewatch_lab.evaluation"), PackageLoader("linewatch.report")]
    templates.overlay(loader=ChoiceLoader(loaders)).get_template("evaluation.html").stream(
        figures=figures,
        worst=[
            (
                source_name(p.item.path),
                p.unreadable,
                p.tally(confidence),
                _drawn(dataset, p, confidence),
            )
            for p in worst
        ],
    ).dump(str(out / REPORT), encoding="utf-8")
    return (
        "{images} {split} images, {labelled:,} labelled objects, {found:,} found. "
        "Precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}, mAP50 {map50:.3f}, "
        "count error {count_error:.1%}, {unreadable} unreadable.\n".format_map(figures)
        + f"Report: {source_name((out / REPORT).absolute())}"
    )


def _drawn(dataset: Dataset, picture: Scored, confidence: float) -> str:
    image = dataset.load(picture.item, Capture(colour=True)).image
    factor = _PICTURE_PX / max(image.shape)
    canvas = cv2.cvtColor(resized(image, factor), cv2.COLOR_RGB2BGR)
    kept = picture.confidence >= confidence
    found, partner = picture.found[kept], picture.partner[kept, 0]
    missed = np.delete(picture.truth, partner[partner >= 0], axis=0)
    layers = (
        (found[partner >= 0], _RIGHT, 1),
        (found[partner < 0], _INVENTED, 2),
        (missed, _MISSED, 2),
    )
    for boxes, colour, thickness in layers:
        points = corners(scaled(boxes, factor)).astype(np.int32)
        cv2.polylines(canvas, list(points), True, colour, thickness, cv2.LINE_AA)
    jpeg = cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return base64.b64encode(jpeg.tobytes()).decode()
