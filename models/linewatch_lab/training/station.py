"""From a data set to a station, within a time limit."""

import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from ruamel.yaml import YAML
from torch import Tensor

from linewatch import stations
from linewatch.boxes import scaled
from linewatch.inspector import Inspector
from linewatch.pixels import resized
from linewatch.report.run_folder import claim
from linewatch.station.settings import Capture
from linewatch_lab.dataset import Dataset
from linewatch_lab.evaluation.scoring import best_confidence, metrics, score
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample
from linewatch_lab.training import export
from linewatch_lab.training.augment import cropped, exposed, mirrored
from linewatch_lab.training.detector import Detector, adopt
from linewatch_lab.training.fit import Budget, best_device, fit
from linewatch_lab.training.loss import detection_loss
from linewatch_lab.training.plan import Plan, plan_for

_FILES = (stations.FILE_NAME, "detector.onnx", "detector.pt", "tracer.onnx")
_START = stations.FOLDER / "rods"
_PIXELS_A_STEP = 400_000
_CACHE_BYTES = 2e9
_RATE = 0.002
# Export and validation get this long, and this much more for each validation image.
_FINISHING_S, _VALIDATION_S = 4, 0.3
_MAX_VALIDATED = 100


def train_station(
    dataset: Dataset, out: Path, deadline: float, say: Callable[[str], None], *, overwrite: bool
) -> None:
    """`deadline` is on the clock of `time.monotonic`."""
    plan = plan_for(dataset)
    # An earlier station stays in place until its successor is whole.
    claim(out, () if overwrite else _FILES, overwrite=False)
    say(
        f"Training on {best_device().type}: {len(plan.training)} images in "
        f"{'colour' if plan.colour else 'grey'} at scale {plan.scale:g}, "
        f"with {'oriented' if dataset.oriented else 'upright'} boxes."
    )
    torch.manual_seed(0)
    network = Detector(len(dataset.classes), 3 if plan.colour else 1)
    adopt(network, _START / "detector.pt")
    left_s = deadline - time.monotonic()
    validated = max(min(_MAX_VALIDATED, int(0.1 * left_s / _VALIDATION_S)), 2)
    validation = plan.validation[:: -(-len(plan.validation) // validated)]
    budget = Budget(seconds=max(left_s - _FINISHING_S - _VALIDATION_S * len(validation), 1))
    steps = fit(network, _losses(network, dataset, plan), budget, rate=_RATE, say=say)

    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
        folder = Path(scratch)
        export.detector(network, folder)
        if plan.has_long_objects:
            shutil.copyfile(_START / "tracer.onnx", folder / "tracer.onnx")
        _write_station(folder, dataset, plan, 0.5)
        inspector = Inspector(folder)
        pictures = [score(inspector, dataset, item) for item in validation]
        confidence = best_confidence(pictures)
        _write_station(folder, dataset, plan, confidence)
        for path in sorted(folder.iterdir(), key=lambda path: path.name == stations.FILE_NAME):
            path.replace(out / path.name)
    say(
        "After {steps} steps, on {images} validation images ({unreadable} unreadable): F1 {f1:.3f} "
        "and count error {count_error:.1%} at confidence {confidence}.".format(
            steps=steps, **metrics(pictures, dataset.classes, confidence)
        )
    )
    fenced = f", and oversize for {', '.join(plan.fenced)}" if plan.fenced else " only"
    say(f"Alarms on: unreadable{fenced}. Add others under 'measure' in the station file.")
    say(f"Station: {out / stations.FILE_NAME}")


def _losses(network: Detector, dataset: Dataset, plan: Plan) -> Callable[[], dict[str, Tensor]]:
    chance = Chance(0)

    @lru_cache(int(_CACHE_BYTES / plan.scaled_bytes) + 1)
    def picture(index: int) -> Sample:
        sample = dataset.load(plan.training[index], Capture(colour=plan.colour))
        image, boxes = resized(sample.image, plan.scale), scaled(sample.boxes, plan.scale)
        return replace(sample, image=image, boxes=boxes)

    def crop(index: int) -> Sample:
        sample = cropped(chance, picture(index), plan.crop_px, turning=dataset.oriented)
        return mirrored(chance, replace(sample, image=exposed(chance, sample.image)))

    def next_losses() -> dict[str, Tensor]:
        size = min(max(_PIXELS_A_STEP // plan.crop_px**2, 3), 24)
        chosen = chance.integers(len(plan.training), size=size).tolist()
        return detection_loss(network, [crop(index) for index in chosen])

    return next_losses


def _write_station(folder: Path, dataset: Dataset, plan: Plan, confidence: float) -> None:
    tracer = {"tracer": "tracer.onnx"} if plan.has_long_objects else {}
    keys: dict[str, Any] = {
        "version": 1,
        "name": dataset.name,
        "capture": {"colour": plan.colour},
        "preprocess": {"backlit": plan.backlit},
        "detect": {
            "model": "detector.onnx",
            **tracer,
            "classes": list(dataset.classes),
            "confidence": confidence,
            "scale": plan.scale,
        },
        "measure": {"mm_per_px": None},
    }
    if plan.fenced:
        keys["measure"]["oversize"] = {"classes": list(plan.fenced)}
    YAML().dump(keys, folder / stations.FILE_NAME)
