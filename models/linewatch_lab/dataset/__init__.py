"""Labelled photos on disk, as YOLO, COCO or Pascal VOC."""

from linewatch_lab.dataset.contents import Dataset, Item
from linewatch_lab.dataset.labels import Label
from linewatch_lab.dataset.reading import read_dataset
from linewatch_lab.dataset.surveying import Survey, survey, with_validation

__all__ = ["Dataset", "Item", "Label", "Survey", "read_dataset", "survey", "with_validation"]
