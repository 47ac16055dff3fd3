"""The settings of a newly trained station."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from linewatch import stations
from linewatch.boxes import Pixels
from linewatch.errors import LinewatchError
from linewatch.preprocess.suiting import suited_to
from linewatch.station import Station
from linewatch.station.editing import yaml_text
from linewatch.station.settings import Capture, Preprocess, Settings
from linewatch_lab.dataset import Dataset
from linewatch_lab.evaluation.scoring import Scored, best_confidence
from linewatch_lab.render.chance import Chance
from linewatch_lab.training.networks import RODS
from linewatch_lab.training.plan import Choices, Plan

_PIXELS_LOOKED_AT = 100e6
_DOUBT_BETWEEN = 0.6, 0.85


def settings_for(dataset: Dataset, plan: Plan, choices: Choices) -> Settings:
    """All but the thresholds. This comes before training, so that a misfit shows at once."""
    detect: dict[str, Any] = {
        "model": "detector.onnx",
        "classes": dataset.classes,
        "scale": plan.scale,
    }
    if plan.chains:
        detect["tracer"] = "tracer.onnx"
    if not choices.base:
        return Settings.model_validate(
            {
                "name": dataset.name,
                "capture": {"colour": plan.colour},
                "preprocess": suited_to(_photos(dataset), Preprocess(steps=choices.steps)),
                "detect": detect,
                "measure": _checks(plan),
            }
        )
    base = choices.base.settings
    if base.quality:
        raise LinewatchError("--from takes no book station. A title is learned by linewatch teach.")
    if plan.chains and base.detect.zoom and set(base.detect.zoom.classes) <= set(dataset.classes):
        detect["zoom"] = base.detect.zoom
    capture = base.capture.model_copy(update={"colour": plan.colour})
    try:
        return Settings.model_validate(dict(base) | {"capture": capture, "detect": detect})
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        message = f"The checks of '{base.name}' do not fit this data set's classes: {reason}"
        raise LinewatchError(message) from None


def _photos(dataset: Dataset) -> Iterator[Pixels]:
    """Some of those in which a labeller saw something, and which are therefore readable."""
    items = [item for split in ("train", "val") for item in dataset.splits[split] if item.labels]
    pixels = 0
    for index in Chance(0).permutation(len(items)):
        yield (photo := dataset.load(items[index], Capture()).image)
        if (pixels := pixels + photo.size) > _PIXELS_LOOKED_AT:
            return


def _checks(plan: Plan) -> dict[str, Any]:
    checks: dict[str, Any] = {}
    if plan.fenced:
        checks["oversize"] = {"classes": plan.fenced}
    if plan.part_area_px:
        checks["counts"] = [{"min": 1, "max": 1}]
        checks["doubt"] = {"whole_area_px": round(0.9 * plan.part_area_px)}
    return checks


def with_thresholds(settings: Settings, pictures: list[Scored], base: Station | None) -> Settings:
    """The confidence that suits the validation pictures, and doubt for what is unusually unsure."""
    confidence, measure = best_confidence(pictures), settings.measure
    right = np.concatenate([p.confidence[p.partner[:, 0] >= 0] for p in pictures])
    if measure.doubt and not base and len(right):
        lowest = round(float(np.clip(np.percentile(right, 2) - 0.1, *_DOUBT_BETWEEN)), 2)
        doubt = measure.doubt.model_copy(update={"min_confidence": lowest})
        measure = measure.model_copy(update={"doubt": doubt})
    detect = settings.detect.model_copy(update={"confidence": confidence})
    return settings.model_copy(update={"detect": detect, "measure": measure})


def write(settings: Settings, base: Station | None, folder: Path) -> None:
    keys = settings.model_dump(mode="json", exclude_unset=True)
    if not settings.measure.calibration:
        keys["measure"] = {"mm_per_px": None} | keys.get("measure", {})
    text = yaml_text({"version": settings.version} | keys)
    (folder / stations.FILE_NAME).write_text(text, encoding="utf-8")
    if settings.detect.tracer:
        tracer = (base and base.tracer) or (RODS / "tracer.onnx").read_bytes()
        (folder / settings.detect.tracer).write_bytes(tracer)
