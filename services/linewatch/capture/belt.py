"""Learns what the empty belt looks like, and finds what lies on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Floats, Mask

# A pixel differs when it is off by so many grey levels, or so many times the belt's own unrest.
_LEAST_LEVELS, _UNRESTS = 6, 3
# An object differs by so many times as much, and its edge has such a share of that in one step.
# A moving belt's blotches are fainter, or softer.
_CLEARLY, _CRISP = 1.5, 0.45
_CUT_AT = 0.35
_LEARNING_RATE = 0.02
_SPECK, _CRACK = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Blob:
    """`centre` is in shares of the view. It is `whole` unless it runs in or out at a side."""

    mask: Mask
    centre: Floats
    share: float
    whole: bool


class Belt:
    """The first view is taken for empty. Whatever lay in it is forgotten once it has moved."""

    def __init__(self, view: Floats, min_share: float, min_contrast: float) -> None:
        self.empty, self._min_share, self._min_contrast = view.copy(), min_share, min_contrast
        self.limit: float = _LEAST_LEVELS
        self.was_covered = False
        self._clear, self._views = np.ones(view.shape, bool), 1

    def blobs(self, view: Floats) -> list[Blob]:
        if (clear := self._clear).mean() > 0.1:
            # What changes all of the bare belt alike is the light.
            level = float(np.median(view[clear]))
            gain = (level + 4) / (np.median(self.empty[clear]) + 4)
            self.empty = (self.empty + 4) * np.float32(gain) - 4
            unrest = float(np.median(np.abs(view - self.empty)[clear]))
            asked = self._min_contrast * min(level, 255 - level) / _CLEARLY
            self.limit = max(_LEAST_LEVELS, asked, _UNRESTS * unrest)
        for sign in (1, -1):
            for patch in self._patches(sign * (view - self.empty), self._min_share / 4):
                # An object that we took for belt leaves its outline in the belt, not in the view.
                if _edge(patch.mask, self.empty) > max(_edge(patch.mask, view), self.limit):
                    hole = cv2.dilate(patch.mask.astype(np.uint8), _SPECK) > 0
                    self.empty[hole], self.was_covered = view[hole], True
        difference = np.abs(view - self.empty)
        patches = [
            patch
            for patch in self._patches(difference, self._min_share / 4)
            if _edge(patch.mask, view) > _CRISP * np.median(difference[patch.mask])
        ]
        self._clear = np.ones(view.shape, bool)
        for patch in patches:
            self._clear &= cv2.dilate(patch.mask.astype(np.uint8), _CRACK) == 0
        self._views += 1
        rate = np.float32(max(_LEARNING_RATE, 1 / self._views))
        self.empty += (view - self.empty) * self._clear * rate
        return [patch for patch in patches if patch.share >= self._min_share]

    def _patches(self, difference: Floats, min_share: float) -> Iterator[Blob]:
        """Each is cut at a share of its own contrast, which parts it from shadows and blotches."""
        for rough in _pieces(difference > self.limit, min_share):
            contrast = float(np.quantile(difference[rough.mask], 0.75))
            if contrast > _CLEARLY * self.limit:
                yield from _pieces(rough.mask & (difference > _CUT_AT * contrast), min_share)


def _pieces(differs: Mask, min_share: float) -> Iterator[Blob]:
    solid = cv2.morphologyEx(differs.astype(np.uint8), cv2.MORPH_OPEN, _SPECK)
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _CRACK)
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(solid)
    size = np.array(differs.shape[::-1])
    for label in np.flatnonzero(boxes[1:, 4] >= min_share * differs.size) + 1:
        start, share = boxes[label, :2], float(boxes[label, 4] / differs.size)
        whole = ((start == 0) == (start + boxes[label, 2:4] == size)).all()
        yield Blob(labels == label, centres[label] / size, share, bool(whole))


def _edge(mask: Mask, image: Floats) -> float:
    """The mean step in the image along the mask's outline. A mask of all the view has none."""
    outline = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, _SPECK) > 0
    steps = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SPECK)[outline]
    return float(steps.mean()) if steps.size else math.inf
