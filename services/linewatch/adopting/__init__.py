"""From an ultralytics ONNX export to a station."""

from pathlib import Path
from typing import Any

import numpy as np

from linewatch import stations
from linewatch.adopting.export import Export, read_export
from linewatch.adopting.wrapping import wrapped
from linewatch.capture.decoding import pixels_of
from linewatch.detect.finders import finder_for
from linewatch.detect.in_process import OpenVino
from linewatch.errors import LinewatchError
from linewatch.out_folder import claim
from linewatch.station.editing import yaml_text
from linewatch.station.loading import settings_of

MODEL_FILE = "adopted.onnx"
_CHECKS = """\
measure:
  # Without a check, every readable frame passes. To sort parts, start from these:
  # counts: [{min: 1, max: 1}]
  # forbidden_classes: []
  # doubt: {min_confidence: 0.6}
"""


def adopt(model: Path, out: Path, name: str | None, *, overwrite: bool) -> tuple[Path, str]:
    """Write the station, and return its file and a sentence on what it holds."""
    file = out / stations.FILE_NAME
    try:
        export = read_export(model)
        keys = _keys(export, out.resolve().name[:100] if name is None else name)
        graph, settings = wrapped(export), settings_of(keys, file)
        trial = pixels_of(np.zeros((64, 64), np.uint8), settings.capture)
        finder_for(settings.detect, OpenVino(graph), None).find(trial, confidence=1)
    except (TypeError, ValueError, LookupError, RuntimeError) as error:
        raise LinewatchError(f"{model} is damaged, or is no YOLO export: {error!s:.200}") from error
    claim(out, (stations.FILE_NAME, MODEL_FILE), overwrite=overwrite)
    (out / MODEL_FILE).write_bytes(graph)
    file.write_text(yaml_text(keys) + _CHECKS, encoding="utf-8")
    width, height = export.size_px
    boxes, count = "oriented" if export.oriented else "upright", len(export.classes)
    classes = f"{count} class{'' if count == 1 else 'es'}"
    return file, f"Adopted {model.name}: {boxes} boxes of {classes}, at {width} x {height}."


def _keys(export: Export, name: str) -> dict[str, Any]:
    ending = export.ending
    return {
        "version": 1,
        "name": name,
        "capture": {"colour": export.channels == 3},
        # Nothing is known of the model's photos, so a dark or a white ground is taken as normal.
        "preprocess": {"unlit": True, "max_white_share": 0.98},
        "detect": {
            "method": "ultralytics",
            "model": MODEL_FILE,
            "classes": list(export.classes),
            "confidence": ending.confidence,
            "ultralytics": {
                "size_px": list(export.size_px),
                "stride_px": export.stride_px,
                "iou": ending.iou,
                "agnostic": ending.agnostic,
            },
        },
    }
