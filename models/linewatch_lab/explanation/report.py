"""The folder that `explain` writes: a heat map for each picture, their figures, and a page."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jinja2 import ChoiceLoader, PackageLoader

from linewatch.boxes import Floats, Pixels, corners, scaled
from linewatch.capture.decoding import pixels_of
from linewatch.capture.files import OUTPUT_MARK
from linewatch.compiling import Compiling
from linewatch.errors import LinewatchError, UnreadableError, suggestion
from linewatch.inspector import Inspector
from linewatch.out_folder import claim
from linewatch.pixels import encoded, grey, resized
from linewatch.preprocess import prepare
from linewatch.records import Objects
from linewatch.report.canvas import canvas_of, polygons
from linewatch.report.page import templates
from linewatch.report.run_folder import REPORT
from linewatch.station import load_station
from linewatch.wording import source_name
from linewatch_lab.explanation.explainer import Explainer

FIGURES, HEAT_MAPS = "explanation.json", "heat-maps"
# docs/explain.md has the shares that were measured on either side of this.
SUSPECT_SHARE = 0.5
_SIDE_PX = 900


def explain_into(  # noqa: PLR0913
    out: Path,
    files: list[Path],
    station: str,
    *,
    label: str | None,
    index: int | None,
    overwrite: bool,
) -> str:
    """Explain the objects of one class, the object at one index, or all. Returns a summary."""
    inspector = Inspector(compiling := Compiling(load_station(station)))
    explainer = Explainer(inspector.station, compiling.backends()[0])
    classes = inspector.station.settings.detect.classes
    if label is not None and label not in classes:
        raise LinewatchError(f"The station has no class '{label}'. {suggestion(label, classes)}")
    claim(out, (FIGURES, REPORT, HEAT_MAPS), overwrite=overwrite)
    pictures: list[dict[str, Any]] = []
    for number, file in enumerate(files):
        entry: dict[str, Any] = {"source": source_name(file)}
        pictures.append(entry)
        try:
            image, objects = _look(inspector, file, label, index)
        except (UnreadableError, LookupError) as error:
            entry["skipped"] = str(error)
            continue
        found, name = explainer.explain(image, objects), f"{HEAT_MAPS}/{number:04}.png"
        (out / HEAT_MAPS).mkdir(exist_ok=True)
        (out / HEAT_MAPS / OUTPUT_MARK).touch()
        (out / name).write_bytes(_heat_map(image, found.relevance, objects.boxes))
        shares = {key: round(v, 4) for key, v in vars(found).items() if isinstance(v, float)}
        entry |= {
            "heat_map": name,
            "objects": {k: n for k, n in objects.counts().items() if n},
        } | shares
    shares_by_class: dict[str, list[float]] = defaultdict(list)
    for entry in pictures:
        if "skipped" not in entry:
            shares_by_class[", ".join(entry["objects"])].append(entry["outside_share"])
    if not shares_by_class:
        raise LinewatchError("Nothing to explain. {source}: {skipped}.".format(**pictures[0]))
    means = {name: round(float(np.mean(found)), 4) for name, found in shares_by_class.items()}
    worst = max(means, key=means.__getitem__)
    figures = {
        "version": 1,
        "station": inspector.station.settings.name,
        "outside_shares": means,
        "suspect": means[worst] > SUSPECT_SHARE,
        "pictures": pictures,
    }
    finding = f"For {worst}, {means[worst]:.0%} of the relevance falls outside the objects. " + (
        "The model may be going by the background: train it on the same parts in other places."
        if figures["suspect"]
        else "No class has more: the model goes mainly by the objects themselves."
    )
    loaders = [PackageLoader(__package__), PackageLoader("linewatch.report")]
    page = templates.overlay(loader=ChoiceLoader(loaders)).get_template("explanation.html")
    (out / REPORT).write_text(page.render(finding=finding, **figures), encoding="utf-8")
    (out / FIGURES).write_text(json.dumps(figures, indent=2) + "\n")
    return f"{finding}\nReport: {source_name(out / REPORT)}"


def _look(
    inspector: Inspector, file: Path, label: str | None, index: int | None
) -> tuple[Pixels, Objects]:
    settings = inspector.station.settings
    image = prepare(pixels_of(file, settings.capture), settings.preprocess)
    objects = inspector.finder.find(image, settings.detect.confidence)
    if index is not None:
        if index >= len(objects):
            raise LookupError(
                f"it has no object {index}: {len(objects)} were found, counted from 0"
            )
        objects = objects[np.array([index])]
    if label is not None:
        objects = objects[objects.among([label])]
    if not len(objects):
        raise LookupError(f"no {label or 'object'} was found")
    return image, objects


def _heat_map(image: Pixels, relevance: Floats, boxes: Floats) -> bytes:
    """A PNG of the objects' surroundings: as they are, and under their relevance."""
    points = corners(boxes).reshape(-1, 2)
    margin_px = max(boxes[:, 2].max() * 0.6, 120)
    left, top = np.maximum(points.min(axis=0) - margin_px, 0).astype(int)
    right, bottom = (points.max(axis=0) + margin_px).astype(int)
    window = slice(top, bottom), slice(left, right)
    factor = _SIDE_PX / max(image[window].shape[:2])
    plain = resized(image[window], factor)
    heat = cv2.resize(relevance[window], plain.shape[1::-1], interpolation=cv2.INTER_AREA)
    heat = cv2.GaussianBlur(heat, (0, 0), max(factor, 1.5))
    heat = np.sqrt(np.clip(heat / (np.quantile(heat, 0.9995) + 1e-30), 0, 1))
    colours = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = np.minimum(0.45 + heat, 0.92)[..., None]
    covered = (canvas_of(grey(plain)) * (1 - opacity) + colours * opacity).astype(np.uint8)
    outlines = corners(scaled(boxes - np.array([left, top, 0, 0, 0]), factor))
    if len(boxes) <= 100:  # more would hide the heat
        polygons(covered, outlines, (96, 200, 250), 1)
    return encoded(np.hstack([canvas_of(plain), covered]), ".png")
