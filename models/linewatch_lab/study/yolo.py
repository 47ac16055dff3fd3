"""ultralytics' YOLOs and RT-DETR, trained by its own trainer, for comparison."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ultralytics import RTDETR, YOLO
from ultralytics.models.rtdetr.train import RTDETRTrainer
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.models.yolo.obb import OBBTrainer

from linewatch.boxes import Pixels, canonical
from linewatch.records import Objects
from linewatch.station.settings import Capture
from linewatch_lab.dataset import Dataset, Item
from linewatch_lab.evaluation.matching import match
from linewatch_lab.evaluation.scoring import Scored
from linewatch_lab.synthesis import write_sample

Find = Callable[[Pixels], Objects]

_NO_AUGMENTATION = dict.fromkeys(
    ("hsv_h", "hsv_s", "hsv_v", "translate", "scale", "fliplr", "mosaic"), 0.0
)
# A briefly trained model is right long before it is sure.
_LOWEST_CONFIDENCE = 0.01
_MAX_OBJECTS = 5000  # its default of 300 would cut a crowd short


@dataclass(frozen=True)
class Yolo:
    """The defaults are ultralytics' own. `seconds`, if given, replaces `epochs`."""

    model: str = "yolo26n"
    size_px: int = 640
    epochs: int = 100
    seconds: float | None = None
    batch: int = 16
    augment: bool = True
    weights: Path | None = None
    seed: int = 0


class _Offline:
    """Even with YOLO_OFFLINE, reading `data.yaml` fetches a font, and callbacks report to any
    experiment tracker that is installed."""

    given: dict[str, Any]

    def get_dataset(self) -> dict[str, Any]:
        return self.given

    def run_callbacks(self, event: str) -> None:
        pass

    def final_eval(self) -> None:
        pass


def train_yolo(dataset: Dataset, folder: Path, yolo: Yolo, **settings: Any) -> Path:
    """Train on the `train` split, and return the checkpoint that did best on `val`.

    `settings` are further arguments of ultralytics' trainer.
    """
    for split in ("train", "val"):
        for index, item in enumerate(dataset.splits[split]):
            # Its loader would shrink them in this way at every reading.
            sample = dataset.load(item, Capture(colour=True))
            factor = min(yolo.size_px / max(sample.image.shape[:2]), 1)
            image = np.asarray(cv2.resize(sample.image, None, fx=factor, fy=factor))
            sample = replace(sample, image=image, boxes=sample.boxes * [*[factor] * 4, 1])
            name = f"{split}/{index:06}.png"
            write_sample(sample, folder, name, oriented=_oriented(dataset, yolo.model))
    names = dict(enumerate(dataset.classes))
    given = {split: str(folder.resolve() / "images" / split) for split in ("train", "val")}
    given_data = given | {"names": names, "nc": len(names), "channels": 3, "path": folder}
    base, suffix = (
        (OBBTrainer, "-obb") if _oriented(dataset, yolo.model) else (DetectionTrainer, "")
    )
    if yolo.model.startswith("rtdetr"):
        base = RTDETRTrainer
    trainer = type("Trainer", (_Offline, base), {"given": given_data})(
        overrides={
            "model": f"{yolo.model}{suffix}.yaml",
            "data": "data.yaml",
            "pretrained": str(yolo.weights.resolve()) if yolo.weights else False,
            "imgsz": yolo.size_px,
            "epochs": yolo.epochs,
            "time": yolo.seconds and yolo.seconds / 3600,
            "batch": yolo.batch,
            "seed": yolo.seed,
            "save_dir": str(folder.resolve() / "run"),
            "amp": False,  # its check downloads a model
            "plots": False,
            **({} if yolo.augment else _NO_AUGMENTATION),
            **settings,
        }
    )
    trainer.train()
    return Path(trainer.best)


def _oriented(dataset: Dataset, model: str) -> bool:
    return dataset.oriented and model.startswith(("yolov8", "yolo11", "yolo12", "yolo26"))


def yolo_finder(checkpoint: Path, yolo: Yolo) -> Find:
    """ultralytics' own `predict`, on a grey or RGB picture."""
    model = (RTDETR if yolo.model.startswith("rtdetr") else YOLO)(str(checkpoint.resolve()))
    names = tuple(model.names.values())

    def find(image: Pixels) -> Objects:
        bgr = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)
        limits = {"conf": _LOWEST_CONFIDENCE, "max_det": _MAX_OBJECTS}
        result = model.predict(bgr, imgsz=yolo.size_px, verbose=False, **limits)[0].cpu().numpy()
        found = result.boxes if result.obb is None else result.obb
        boxes = np.pad(found.xywh, ((0, 0), (0, 1))) if result.obb is None else found.xywhr
        classes, cut = found.cls.astype(np.intp), np.zeros(len(boxes), bool)
        objects = Objects(names, canonical(boxes.astype(float)), classes, found.conf, cut)
        return objects[objects.width_px > 0]

    return find


def score_with(find: Find, dataset: Dataset, item: Item) -> Scored:
    sample = dataset.load(item, Capture(colour=True))
    found = find(sample.image)
    columns = found.boxes, found.classes, found.confidence
    partner = match(*columns, sample.boxes, sample.classes)
    return Scored(item, sample.boxes, sample.classes, *columns, partner, None)
