"""The entries of a COCO file, as loosely as tools write them."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt

from linewatch.boxes import Floats
from linewatch_lab.dataset.labels import NoAreaError, rectangle

# 1, 1.0 and "1" are one id.
Id = Annotated[str, BeforeValidator(lambda value: str(value).strip().removesuffix(".0"))]
Number = Annotated[float, Field(allow_inf_nan=False)]
_Side = Annotated[int, Field(ge=1, le=2**24)]


class Category(BaseModel, coerce_numbers_to_str=True):
    id: Id
    name: Annotated[str, Field(min_length=1)]
    supercategory: str | None = None


class Image(BaseModel):
    id: Id
    file_name: str
    width: Number | None = None
    height: Number | None = None


class _Mask(BaseModel):
    """Runs of background and object in turn, down the columns. `size` is height and width."""

    counts: list[NonNegativeInt] | str
    size: tuple[_Side, _Side]

    def hull(self) -> Floats:
        runs = _unpacked(self.counts) if isinstance(self.counts, str) else self.counts
        height, width = self.size
        if min(runs, default=0) < 0 or sum(runs) > height * width:
            raise ValueError("the mask's runs do not fit its size")
        edges = np.cumsum(np.array(runs[: len(runs) // 2 * 2], np.int64)).reshape(-1, 2)
        edges = edges[edges[:, 1] > edges[:, 0]] - (0, 1)
        if not len(edges):
            raise NoAreaError("the mask is empty")
        x, y = np.divmod(edges, height)
        wraps = x[x[:, 0] < x[:, 1]]  # these also touch the bottom and the top
        pixels = np.concatenate(
            [np.stack([x, y], axis=-1), np.stack([wraps, wraps * 0 + (height - 1, 0)], axis=-1)]
        )
        points = pixels.reshape(-1, 1, 2) + rectangle(0, 0, 1, 1)
        return np.asarray(cv2.convexHull(points.reshape(-1, 2).astype(np.float32)), float).reshape(
            -1, 2
        )


class _Attributes(BaseModel):
    rotation: Number = 0


class Annotation(BaseModel):
    id: Id | None = None
    image_id: Id
    category_id: Id
    bbox: list[Number] | None = None
    segmentation: list[list[Number]] | list[Number] | _Mask | None = None
    attributes: _Attributes | list[object] | None = None

    @property
    def title(self) -> str:
        return f"annotation {self.id:.40}: " if self.id else ""

    def outline(self) -> tuple[Floats, bool]:
        """Its points in pixels, and whether they are only an upright box."""
        if isinstance(self.segmentation, _Mask):
            return self.segmentation.hull(), False
        if len(numbers := self._polygons()) >= 6:
            if len(numbers) % 2:
                raise ValueError("'segmentation' must hold pairs of x and y")
            return np.reshape(numbers, (-1, 2)), False
        if not self.bbox or len(self.bbox) != 4:
            raise ValueError("'bbox' must hold left, top, width and height")
        left, top, width, height = self.bbox
        return rectangle(left, top, width, height, self._degrees()), not self._degrees()

    def is_plain_box(self) -> bool:
        """Converters write a box's corners as its polygon, which then says nothing of direction."""
        if isinstance(self.segmentation, _Mask) or self._degrees():
            return False
        numbers = self._polygons()
        return len(set(numbers[::2])) <= 2 and len(set(numbers[1::2])) <= 2

    def _degrees(self) -> float:
        """CVAT's turned box."""
        return self.attributes.rotation if isinstance(self.attributes, _Attributes) else 0

    def _polygons(self) -> list[float]:
        parts = self.segmentation if isinstance(self.segmentation, list) else []
        return [n for part in parts for n in (part if isinstance(part, list) else [part])]


def _unpacked(text: str) -> list[int]:
    """COCO's packed runs. Its own library would draw each as a whole picture, too slow in a crowd.

    A number is signed, five bits to a character, and from the fourth on is added to the last but
    one.
    """
    runs, number, bits = list[int](), 0, 0
    for code in (ord(character) - 48 for character in text):
        if not 0 <= code < 64 or bits > 60:
            raise ValueError("the mask's runs are garbled")
        number, bits = number | (code & 31) << bits, bits + 5
        if not code & 32:
            runs.append(number - (bool(code & 16) << bits) + (runs[-2] if len(runs) > 2 else 0))
            number = bits = 0
    return runs
