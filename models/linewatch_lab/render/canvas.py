"""A picture being painted, which remembers what lies on top at each pixel."""

import math
from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample

Box = tuple[float, float, float, float, float]
Window = tuple[slice, slice]


@dataclass(frozen=True)
class Light:
    heading: float
    slant: float
    contact_shadow: float
    contact_px: float
    cast_shadow: float
    cast_px: float

    @classmethod
    def random(cls, chance: Chance, part_width_px: float) -> "Light":
        return cls(
            heading=chance.between(0, 2 * math.pi),
            slant=chance.sometimes(0.8, 0, 0.75),
            contact_shadow=chance.sometimes(0.7, 0.1, 0.65),
            contact_px=part_width_px * chance.between(0.1, 0.45),
            cast_shadow=chance.sometimes(0.55, 0.15, 0.6),
            cast_px=part_width_px * chance.between(0.12, 0.45),
        )


class Canvas:
    """Brightness runs from 0 to 1."""

    def __init__(self, table: Floats, light: Light) -> None:
        self.image = table
        self.light = light
        self._owner = np.zeros(table.shape, np.int32)
        self._boxes: list[Box] = []
        self._classes: list[int] = []
        self._areas: list[float] = []

    def around(self, box: Box) -> tuple[Window, Floats, Floats] | None:
        """The window that holds a box and its shadow, and each pixel's place along and across."""
        cx, cy, length, width, angle = box
        cos, sin = math.cos(angle), math.sin(angle)
        margin = max(self.light.contact_px, self.light.cast_px) + 2
        half_x = (abs(cos) * length + abs(sin) * width) / 2 + margin
        half_y = (abs(sin) * length + abs(cos) * width) / 2 + margin
        left, right = max(int(cx - half_x), 0), min(int(cx + half_x) + 1, self.image.shape[1])
        top, bottom = max(int(cy - half_y), 0), min(int(cy + half_y) + 1, self.image.shape[0])
        if right - left < 2 or bottom - top < 2:
            return None
        x = np.arange(left, right, dtype=np.float32) + np.float32(0.5 - cx)
        y = np.arange(top, bottom, dtype=np.float32)[:, None] + np.float32(0.5 - cy)
        return (slice(top, bottom), slice(left, right)), x * cos + y * sin, y * cos - x * sin

    def paint(self, window: Window, shade: Floats, depth_px: Floats, *, labelled: bool) -> None:
        """Lay a shape on top. `depth_px` is the distance inside its outline, negative outside."""
        light, patch = self.light, self.image[window]
        cover = ramp(depth_px + 0.5)
        if light.contact_shadow:
            patch *= 1 - light.contact_shadow * ramp(1 + depth_px / (light.contact_px + 0.5))
        if light.cast_shadow:
            dx = round(-light.cast_px * math.cos(light.heading))
            dy = round(-light.cast_px * math.sin(light.heading))
            target = patch[max(dy, 0) : dy if dy < 0 else None, max(dx, 0) : dx if dx < 0 else None]
            source = depth_px[max(-dy, 0) :, max(-dx, 0) :][: target.shape[0], : target.shape[1]]
            target *= 1 - light.cast_shadow * ramp(source * 0.5 + 0.5)
        patch += (shade - patch) * cover
        self._owner[window][depth_px > 0] = len(self._boxes) + 1 if labelled else 0

    def label(self, box: Box, class_id: int, area_px: float) -> None:
        """Name the shape that was just painted. `area_px` includes what is outside the frame."""
        self._boxes.append(box)
        self._classes.append(class_id)
        self._areas.append(area_px)

    def sample(self, photograph: Pixels) -> Sample:
        seen = np.bincount(self._owner.ravel(), minlength=len(self._boxes) + 1)[1:]
        return Sample(
            photograph,
            np.array(self._boxes, float).reshape(-1, 5),
            np.array(self._classes, np.intp),
            np.minimum(seen / np.array(self._areas), 1),
        )


def ramp(values: Floats) -> Floats:
    """Clamp to [0, 1]. On patches this small it takes a third of the time of `np.clip`."""
    return np.asarray(np.minimum(np.maximum(values, 0), 1))
