"""What `train` chooses for the user, from a look at the data set."""

from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats
from linewatch.detect.encoding import LONG_ASPECT
from linewatch.errors import LinewatchError
from linewatch.station.settings import Capture
from linewatch_lab.dataset import Dataset, Item
from linewatch_lab.render.chance import Chance

_SURVEYED = 40
# The side of a square of an object's area, at which the detector's fine level does best.
_BEST_SIZES_PX = (12, 26)
_TRACER_WIDTH_PX = 8
_COLOURFUL_FROM = 2  # mean spread of a pixel's channels, in levels


@dataclass(frozen=True)
class Plan:
    training: list[Item]
    validation: list[Item]
    colour: bool
    scale: float
    crop_px: int
    scaled_bytes: float  # of a usual picture
    has_long_objects: bool
    backlit: bool
    fenced: tuple[str, ...]


def plan_for(dataset: Dataset) -> Plan:
    training, validation = _split(dataset)
    labelled = [item for item in training if item.labels]
    if not labelled:
        raise LinewatchError("The data set's training images have no labels.")
    all_boxes, all_classes, sides, spreads, white = [], [], [], [], []
    for index in Chance(0).permutation(len(labelled))[:_SURVEYED]:
        sample = dataset.load(labelled[index], Capture(colour=True))
        all_boxes.append(sample.boxes)
        all_classes.append(sample.classes)
        sides.append(sample.image.shape[:2])
        spreads.append(np.ptp(sample.image[::8, ::8], axis=2).mean())
        white.append((sample.image[::8, ::8] >= 250).mean())
    boxes, classes = np.concatenate(all_boxes), np.concatenate(all_classes)
    is_long = dataset.oriented & (boxes[:, 2] > LONG_ASPECT * boxes[:, 3])
    elongated = dataset.oriented and np.median(boxes[:, 2] / boxes[:, 3]) >= 2
    if elongated and is_long.any():
        scale = _TRACER_WIDTH_PX / float(np.median(boxes[:, 3]))
    else:
        size = float(np.median(np.sqrt(boxes[:, 2] * boxes[:, 3])))
        scale = float(np.clip(size, *_BEST_SIZES_PX)) / size
    scale = 1 if 0.8 < scale < 1.2 else round(min(max(scale, 0.01), 4), 3)
    colour = bool(np.median(spreads) > _COLOURFUL_FROM)
    largest = np.sqrt(boxes[:, 2] * boxes[:, 3]).max() * scale
    side = np.median(sides, axis=0) * scale
    return Plan(
        training,
        validation,
        colour,
        scale,
        crop_px=int(np.clip(min(max(largest * 1.5, 192), side.max() * 1.2) // 32, 2, 14)) * 32,
        scaled_bytes=float(side.prod()) * (3 if colour else 1),
        has_long_objects=bool(elongated),
        backlit=bool(max(white) > 0.15),
        fenced=tuple(
            name
            for class_id, name in enumerate(dataset.classes)
            if dataset.oriented and _alike_in_length(boxes[classes == class_id])
        ),
    )


def _split(dataset: Dataset) -> tuple[list[Item], list[Item]]:
    if "train" not in dataset.splits:
        raise LinewatchError("The data set has no 'train' images.")
    training = dataset.splits["train"]
    if "val" in dataset.splits:
        return training, dataset.splits["val"]
    if len(training) < 2:
        raise LinewatchError("Training needs two images or more: one is kept to check the model.")
    # The last fifth, not a random one: neighbouring photos are often nearly the same.
    held = max(len(training) // 5, 1)
    return training[:-held], training[-held:]


def _alike_in_length(boxes: Floats) -> bool:
    """Whether these are rods that a fence on length suits."""
    if len(boxes) < 20:
        return False
    low, usual, high = np.percentile(boxes[:, 2], [5, 50, 95])
    return bool(np.median(boxes[:, 2] / boxes[:, 3]) >= 2 and high - low < 0.6 * usual)
