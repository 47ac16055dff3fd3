"""Labelled photos on disk, as YOLO, COCO or Pascal VOC."""

from linewatch_lab.dataset.contents import Dataset, Item
from linewatch_lab.dataset.labels import Label
from linewatch_lab.dataset.reading import read_dataset

__all__ = ["Dataset", "Item", "Label", "read_dataset"]
