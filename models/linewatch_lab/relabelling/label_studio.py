"""Label Studio's tasks, with the station's objects as predictions, and its labelling set-up."""

from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np

from linewatch.boxes import Floats, corners
from linewatch_lab.relabelling.cases import Case


def task(case: Case, boxes: Floats, photo: str, size_px: tuple[int, int]) -> dict[str, Any]:
    """A rectangle is in per cent of the picture, and turns clockwise about its first corner."""
    places = np.column_stack([corners(boxes)[:, 2], boxes[:, 2:4]]) / np.tile(size_px, 2) * 100
    rows = np.column_stack([places, np.degrees(boxes[:, 4]), case.confidence]).round(5).tolist()
    regions = [
        {
            "id": f"object-{number}",
            "type": "rectanglelabels",
            "from_name": "label",
            "to_name": "image",
            "original_width": size_px[0],
            "original_height": size_px[1],
            "image_rotation": 0,
            "score": row[5],
            "value": dict(zip(("x", "y", "width", "height", "rotation"), row[:5], strict=True))
            | {"rectanglelabels": [label]},
        }
        for number, (label, row) in enumerate(zip(case.labels, rows, strict=True))
    ]
    prediction = {
        "model_version": f"linewatch {case.result.model}",
        "score": float(case.confidence.min(initial=1)),
        "result": regions,
    }
    data = {"image": f"/data/local-files/?d={photo}", "why": f"{case.reason}: {case.note}"}
    return {"data": data, "predictions": [prediction]}


def interface(classes: Sequence[str]) -> bytes:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Header", value="$why")
    ElementTree.SubElement(view, "Image", name="image", value="$image", zoom="true")
    labels = ElementTree.SubElement(view, "RectangleLabels", name="label", toName="image")
    for name in classes:
        ElementTree.SubElement(labels, "Label", value=name)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode").encode() + b"\n"
