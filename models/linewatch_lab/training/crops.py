"""The stream of crops that a detector learns a data set from."""

import threading
from collections import deque
from dataclasses import replace
from functools import partial, reduce

import numpy as np
from torch import Tensor

from linewatch.boxes import scaled
from linewatch.pixels import resized
from linewatch.preprocess import crop
from linewatch.preprocess.filters import apply_steps
from linewatch.station.settings import Settings
from linewatch_lab.dataset import Dataset
from linewatch_lab.dataset.labels import boxes_of
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample
from linewatch_lab.training.augment import cropped, cut_to_frame, exposed, mirrored, side_by_side
from linewatch_lab.training.plan import Plan

_HELD_BYTES = 2e9
# Once that much is held, one crop in so many comes from a newly decoded picture.
_USES = 8
# Of the loss on classes. Guessing between two of eight costs about 0.4.
_CONFUSED_FROM = 0.3


class Crops:
    def __init__(
        self, dataset: Dataset, plan: Plan, settings: Settings, chance: Chance, *, augment: bool
    ) -> None:
        self._dataset, self._plan, self._chance = dataset, plan, chance
        self._settings, self._augment = settings, augment
        self._held: dict[int, Sample] = {}
        self._held_bytes, self._lock = 0, threading.Lock()
        self._confusion: deque[float] = deque(maxlen=50)
        self._turning, self._told_apart = augment, False

    def review(self, done: float, losses: dict[str, Tensor]) -> None:
        """Classes never told apart by halfway may differ only by which way a part lies, or by
        being each other's mirror image. From then on crops are neither turned nor mirrored."""
        self._confusion.append(losses["class"].item())
        if len(self._confusion) > 20:
            self._told_apart |= bool(np.mean(self._confusion) < _CONFUSED_FROM)
            self._turning &= self._told_apart or done < 0.5

    def batch(self, count: int) -> list[Sample]:
        """About `count` crops. From large frames they are tiled into one picture.

        Alone, a crop's coarse cells would all see its border, as few cells of a frame do.
        """
        rows = max(int(count**0.5), 1) if self._plan.tiled else 1
        with self._lock:
            crops = [self._crop() for _ in range(count // rows * rows)]
        if not self._plan.tiled:
            return crops
        lines = (reduce(partial(side_by_side, axis=0), crops[row::rows]) for row in range(rows))
        return [reduce(partial(side_by_side, axis=1), lines)]

    def _crop(self) -> Sample:
        chance, plan, sample = self._chance, self._plan, self._picture()
        if not self._augment:
            return cut_to_frame(cropped(chance, sample, plan.crop_px))
        zoom = chance.log_between(1 / plan.zoom, plan.zoom)
        angle = chance.sometimes(0.7 * (plan.any_angle and self._turning), 0, 2 * np.pi)
        part = cropped(chance, sample, plan.crop_px, zoom, angle)
        part.boxes[~plan.turned[part.classes], 4] -= angle  # a round part's box stays upright
        part = replace(cut_to_frame(part), image=exposed(chance, part.image))
        return mirrored(chance, part) if self._turning else part

    def _picture(self) -> Sample:
        index = int(self._chance.integers(len(self._dataset.splits["train"])))
        if index in self._held:
            return self._held[index]
        if self._held_bytes > _HELD_BYTES:
            if not self._chance.happens(1 / _USES):
                return self._held[self._chance.choice(list(self._held))]
            self._held_bytes -= self._held.pop(next(iter(self._held))).image.nbytes
        sample = self._held[index] = self._load(index)
        self._held_bytes += sample.image.nbytes
        return sample

    def _load(self, index: int) -> Sample:
        item, scale = self._dataset.splits["train"][index], self._plan.scale
        sample = self._dataset.load(item, self._settings.capture)
        size = sample.image.shape[1::-1]
        tight, upright = (boxes_of(item.labels, *size, oriented=o) for o in (True, False))
        boxes = np.where(self._plan.turned[sample.classes, None], tight, upright)
        image, preprocess = sample.image, self._settings.preprocess
        if region := preprocess.region:  # what lies outside it may well have no labels
            image = crop(image, region)
            boxes[:, :2] -= region.x_px, region.y_px
        image = resized(apply_steps(image, preprocess.steps), scale)
        sample = replace(sample, image=image, boxes=scaled(boxes, scale))
        return cut_to_frame(sample) if region else sample
