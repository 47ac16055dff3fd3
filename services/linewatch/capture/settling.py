"""Picks one frame of each object that passes through a region.

Objects are followed from frame to frame. One is taken when it rests in full view. If it never
does, its best frame is taken as it leaves.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch.capture.belt import Belt
from linewatch.capture.blobs import Blob
from linewatch.capture.camera_file import Trigger
from linewatch.capture.thumbnails import thumbnail
from linewatch.errors import UnreadableError

Item = TypeVar("Item")

_MOVING_SHARE = 0.02
# Shares of the region. What lies further ahead of an object's last place, or behind it, is another.
_LONGEST_STEP, _LONGEST_STEP_BACK = 0.5, 0.15
# What is so many times as plain or as large as a thing that we saw whole, or took, is not that
# thing. Otherwise a stain that has been taken could stand in for the object beside it.
_OUTDONE = 1.75


@dataclass(eq=False)
class _Track(Generic[Item]):
    """`best` is None once the object has been taken. `merit` is that of its best frame."""

    blob: Blob
    entered_at: Floats
    best: Item | None
    merit: tuple[bool, float] = (False, -math.inf)
    resting: int = 0
    peak_share: float = 0

    def distance(self, blob: Blob) -> float:
        step, travel = blob.centre - self.blob.centre, self.blob.centre - self.entered_at
        travelled = float(np.linalg.norm(travel))
        backwards = (
            travelled > _LONGEST_STEP_BACK and step @ travel / travelled < -_LONGEST_STEP_BACK
        )
        plainer = blob.contrast > _OUTDONE * self.blob.contrast
        larger = blob.share > _OUTDONE * self.peak_share
        outdone = (plainer or larger) if self.merit[0] else (plainer and self.best is None)
        return math.inf if backwards or outdone else float(np.linalg.norm(step))

    def unlikeness(self, blob: Blob) -> float:
        return self.distance(blob) + abs(math.log(blob.contrast / self.blob.contrast)) / 2


class Settling(Generic[Item]):
    def __init__(self, trigger: Trigger) -> None:
        self._trigger = trigger
        self._belt: Belt | None = None
        self._previous: Floats = np.empty(0)
        self._tracks: list[_Track[Item]] = []
        self._shares: deque[float] = deque(maxlen=8)
        self._first: Item | None = None

    def step(self, grey: Pixels, item: Item) -> list[Item]:
        """The items to inspect now. Raises `UnreadableError` if the region is not in the frame."""
        if region := self._trigger.region:
            grey = grey[region.y_px :, region.x_px :][: region.height_px, : region.width_px]
            if grey.shape != (region.height_px, region.width_px):
                raise UnreadableError("too small", "the trigger's region reaches past the frame")
        view = thumbnail(grey).astype(np.float32)
        if not self._belt or view.shape != self._previous.shape:
            self._belt = Belt(view, self._trigger.min_share, self._trigger.min_contrast)
            self._previous, self._first = view, item
        taken = self._follow(self._belt.blobs(view), item)
        if self._tracks:
            if self._first is not None and self._belt.was_covered:  # it lay there from the start
                self._tracks[0].best, self._tracks[0].merit = self._first, (False, math.inf)
            self._first = None
        moving, self._previous = cv2.absdiff(view, self._previous) > self._belt.limit, view
        for track in self._tracks:
            taken += self._weigh(track, item, float(moving[track.blob.mask].mean()))
        return [each for n, each in enumerate(taken) if each not in taken[:n]]

    def finish(self) -> list[Item]:
        """Those in full view at the end of a recording."""
        return [each.best for each in self._tracks if each.best is not None and each.merit[0]]

    def _follow(self, blobs: list[Blob], item: Item) -> list[Item]:
        """Pairs the most alike first. Returns the best frames of those that left untaken."""
        gone, fresh = list(self._tracks), list(blobs)
        pairs = [(track, blob) for track in gone for blob in blobs]
        for track, blob in sorted(pairs, key=lambda pair: pair[0].unlikeness(pair[1])):
            if track.distance(blob) < _LONGEST_STEP and track in gone and blob in fresh:
                track.blob = blob
                gone.remove(track)
                fresh.remove(blob)
        self._tracks = [track for track in self._tracks if track not in gone]
        self._tracks += [_Track(blob, blob.centre, item) for blob in fresh]
        self._shares.extend(1 if track.merit[0] else track.peak_share for track in gone)
        return [track.best for track in gone if track.best is not None]

    def _weigh(self, track: _Track[Item], item: Item, motion: float) -> list[Item]:
        blob = track.blob
        track.peak_share = max(track.peak_share, blob.share)
        track.resting = track.resting + 1 if motion < _MOVING_SHARE else 0
        # One that was taken in part is taken again if it comes into full view after all.
        if track.best is None and (track.merit[0] or not blob.whole):
            return []
        leaving = track.merit[0] and not blob.whole
        if (merit := (blob.whole, -motion if blob.whole else blob.share)) >= track.merit:
            track.merit, track.best = merit, item
        # Objects that always overlap a side of the region are in view when they are of usual size.
        in_view = blob.whole or blob.share >= 0.95 * max(self._shares, default=1)
        if in_view and track.resting >= self._trigger.still_frames:
            track.best = item
        elif not leaving:
            return []
        best, track.best = track.best, None
        return [] if best is None else [best]
