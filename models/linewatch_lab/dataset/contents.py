"""A data set once it is read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from linewatch.capture.decoding import pixels_of
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.station.settings import Capture
from linewatch_lab.dataset.faults import Fault
from linewatch_lab.dataset.labels import Label, boxes_of
from linewatch_lab.sample import Sample


@dataclass(frozen=True)
class Item:
    """A photo. One with no labels shows only background."""

    path: Path
    labels: list[Label]


# What the reader of one format gives: the classes, and the photos of each split.
Contents = tuple[tuple[str, ...], dict[str, list[Item]]]


@dataclass(frozen=True)
class Dataset:
    name: str
    classes: tuple[str, ...]
    splits: dict[str, list[Item]]
    oriented: bool
    format: str = "YOLO"
    faults: tuple[Fault, ...] = ()
    model_labelled: bool = False

    def load(self, item: Item, capture: Capture) -> Sample:
        """Decoded just as `inspect` decodes it."""
        try:
            image = pixels_of(item.path, capture)
        except UnreadableError as error:
            raise LinewatchError(f"{item.path}: {error}") from error
        boxes = boxes_of(item.labels, image.shape[1], image.shape[0], oriented=self.oriented)
        classes = np.array([label.class_id for label in item.labels], np.intp)
        return Sample(image, boxes, classes, np.ones(len(boxes)))
