"""ultralytics' YOLOs and RT-DETR, trained by its own trainer, for comparison."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from ultralytics import RTDETR, YOLO
from ultralytics.models.rtdetr.train import RTDETRTrainer
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.models.yolo.obb import OBBTrainer
from ultralytics.utils.torch_utils import strip_optimizer

from linewatch.boxes import Pixels, canonical, scaled
from linewatch.preprocess.filters import apply_steps
from linewatch.records import Objects
from linewatch.station.settings import Capture, Step
from linewatch_lab.dataset import Dataset
from linewatch_lab.study.model import (
    MAX_OBJECTS,
    RIVALS_LOWEST_CONFIDENCE,
    Find,
    Model,
    Order,
    fitting_weights,
    score_with,
)
from linewatch_lab.synthesis import write_sample

__all__ = ["NAMES", "ORIENTED", "Yolo", "score_with", "train", "train_yolo", "yolo_finder"]

ORIENTED = tuple(f"yolo{v}{size}" for v in ("v8", "11", "12", "26") for size in "nsmlx")
NAMES = (
    *("yolov3", "yolov3-tiny", "yolov5x6", "rtdetr-l", "rtdetr-x"),
    *(f"yolov{v}{size}" for v in ("5", "6", "10") for size in "nsmlx"),
    *(f"yolov9{size}" for size in "tsmce"),
    *ORIENTED,
)
# ultralytics gives torch one core fewer than there are, which on two would halve its chances.
_THREADS = torch.get_num_threads()
_NO_AUGMENTATION = dict.fromkeys(
    ("hsv_h", "hsv_s", "hsv_v", "translate", "scale", "fliplr", "mosaic"), 0.0
)


@dataclass(frozen=True)
class Yolo:
    """The defaults are ultralytics' own. `seconds`, if given, replaces `epochs`."""

    model: str = "yolo26n"
    size_px: int = 640
    epochs: int = 100
    seconds: float | None = None
    batch: int = 16
    augment: bool = True
    steps: tuple[Step, ...] = ()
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

    def get_model(self, cfg: str, weights: Any = None, verbose: bool = True) -> Any:
        """ultralytics would take the few weights that fit from another model, and say nothing."""
        model = super().get_model(cfg=cfg, weights=weights, verbose=verbose)  # type: ignore[misc]
        if weights:
            fitting_weights(model.state_dict(), weights.state_dict(), Path(cfg).stem)
        return model


def train_yolo(dataset: Dataset, folder: Path, yolo: Yolo, **settings: Any) -> Path:
    """Train on the `train` split, and return the checkpoint that did best on `val`.

    `settings` are further arguments of ultralytics' trainer.
    """
    oriented = dataset.oriented and yolo.model in ORIENTED
    for split in ("train", "val"):
        for index, item in enumerate(dataset.splits[split]):
            # Its loader would shrink them in this way at every reading.
            sample = dataset.load(item, Capture(colour=True))
            factor = min(yolo.size_px / max(sample.image.shape[:2]), 1)
            image = apply_steps(sample.image, yolo.steps)
            image = np.asarray(cv2.resize(image, None, fx=factor, fy=factor))
            sample = replace(sample, image=image, boxes=scaled(sample.boxes, factor))
            name = f"{split}/{index:06}.png"
            write_sample(sample, folder, name, oriented=oriented)
            if oriented and len(sample.boxes):
                _clip_corners((folder / "labels" / name).with_suffix(".txt"))
    names = dict(enumerate(dataset.classes))
    given = {split: str(folder.resolve() / "images" / split) for split in ("train", "val")}
    given_data = given | {"names": names, "nc": len(names), "channels": 3, "path": folder}
    base, suffix = (OBBTrainer, "-obb") if oriented else (DetectionTrainer, "")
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
    torch.set_num_threads(_THREADS)
    trainer.train()
    return Path(trainer.best)


def _clip_corners(labels: Path) -> None:
    """ultralytics drops a whole picture as corrupt if one corner lies over 1% outside it."""
    rows = np.loadtxt(labels, ndmin=2)
    rows[:, 1:] = rows[:, 1:].clip(0, 1)
    np.savetxt(labels, rows, "%.6g")


def yolo_finder(checkpoint: Path, yolo: Yolo, lowest: float = RIVALS_LOWEST_CONFIDENCE) -> Find:
    """ultralytics' own `predict`, on a grey or RGB picture, down to the `lowest` confidence."""
    model = (RTDETR if yolo.model.startswith("rtdetr") else YOLO)(str(checkpoint.resolve()))
    names = tuple(model.names.values())

    def find(image: Pixels) -> Objects:
        bgr = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)
        limits = {"conf": lowest, "max_det": MAX_OBJECTS}
        result = model.predict(bgr, imgsz=yolo.size_px, verbose=False, **limits)[0].cpu().numpy()
        torch.set_num_threads(_THREADS)
        found = result.boxes if result.obb is None else result.obb
        boxes = np.pad(found.xywh, ((0, 0), (0, 1))) if result.obb is None else found.xywhr
        classes, cut = found.cls.astype(np.intp), np.zeros(len(boxes), bool)
        objects = Objects(names, canonical(boxes.astype(float)), classes, found.conf, cut)
        return objects[objects.width_px > 0]

    return find


def train(order: Order) -> Model:
    """As the other families do, it steps after every batch and keeps its last weights."""
    batches = math.ceil(len(order.dataset.splits["train"]) / order.batch)
    timed = math.isfinite(order.budget.seconds)
    yolo = Yolo(
        order.model,
        order.resolution_px or Yolo.size_px,
        Yolo.epochs if timed else math.ceil(order.budget.steps / batches),
        order.budget.seconds if timed else None,
        order.batch,
        order.augment,
        order.steps,
        order.weights,
        order.seed,
    )
    settings = {"nbs": order.batch, "val": False, "save": timed}
    best = train_yolo(order.dataset, order.scratch, yolo, **settings)
    strip_optimizer(best.with_name("last.pt"), str(weights := order.folder / "model.pt"))
    return Model.of_rival(yolo_finder(weights, yolo), order.steps, weights)
