"""Picks one frame of each object that passes through a region.

Objects are what differs from the empty belt, and are followed from frame to frame. One is taken
when it rests in full view. If it never does, its best frame is taken as it leaves.
"""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np

from linewatch.boxes import Floats, Mask, Pixels
from linewatch.capture.camera_file import Trigger
from linewatch.capture.sight import thumbnail
from linewatch.errors import UnreadableError

Item = TypeVar("Item")

# A pixel differs when it is off by so many grey levels, or so many times the belt's own unrest.
_LEAST_LEVELS, _UNRESTS = 7, 5
_LEARNING_RATE = 0.05
_MOVING_SHARE = 0.02
# Of the region. Anything further from an object's last place is another object.
_LONGEST_STEP = 0.5
_SPECK, _CRACK = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class _Blob:
    """It is `whole` unless it crosses one side of the region and not the opposite one."""

    mask: Mask
    centre: tuple[float, float]
    share: float
    whole: bool


@dataclass(eq=False)
class _Track(Generic[Item]):
    blob: _Blob
    best: Item | None
    merit: tuple[bool, float] = (False, -math.inf)
    resting: int = 0
    peak_share: float = 0


class Settling(Generic[Item]):
    def __init__(self, trigger: Trigger) -> None:
        self._trigger = trigger
        self._belt: Floats = np.empty(0)
        self._previous: Floats = np.empty(0)
        self._clear: Mask = np.empty(0, bool)
        self._tracks: list[_Track[Item]] = []
        self._usual_share = 1.0

    def step(self, grey: Pixels, item: Item) -> list[Item]:
        """The items to inspect now. Raises `UnreadableError` if the region is not in the frame."""
        if region := self._trigger.region:
            grey = grey[region.y_px :, region.x_px :][: region.height_px, : region.width_px]
            if grey.shape != (region.height_px, region.width_px):
                raise UnreadableError("too small", "the trigger's region reaches past the frame")
        view = thumbnail(grey).astype(np.float32)
        if view.shape != self._belt.shape:
            self._belt, self._previous = view.copy(), view
            self._clear, self._tracks = np.ones(view.shape, bool), []
        blobs, limit = self._blobs(view)
        moving, self._previous = cv2.absdiff(view, self._previous) > limit, view
        taken = self._follow(blobs, item)
        for track in self._tracks:
            taken += self._weigh(track, item, float(moving[track.blob.mask].mean()))
        return taken

    def finish(self) -> list[Item]:
        """Those in full view at the end of a recording."""
        return [each.best for each in self._tracks if each.best is not None and each.merit[0]]

    def _blobs(self, view: Floats) -> tuple[list[_Blob], float]:
        clear = self._clear
        if clear.mean() > 0.1:  # what changes all of the bare belt alike is the light
            gain = float(np.median((view[clear] + 4) / (self._belt[clear] + 4)))
            self._belt = (self._belt + 4) * np.float32(gain) - 4
        difference = np.abs(view - self._belt)
        unrest = float(np.median(difference[clear])) if clear.mean() > 0.1 else 0
        limit = max(_LEAST_LEVELS, _UNRESTS * unrest)
        differs = cv2.morphologyEx((difference > limit).astype(np.uint8), cv2.MORPH_OPEN, _SPECK)
        differs = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, _CRACK)
        _, labels, boxes, centres = cv2.connectedComponentsWithStats(differs)
        self._clear, blobs, size = np.ones(view.shape, bool), [], np.array(view.shape[::-1])
        for label in np.flatnonzero(boxes[1:, 4] >= self._trigger.min_share * view.size / 4) + 1:
            mask = labels == label
            if self._is_hole(mask, view):
                self._belt[mask] = view[mask]
                continue
            self._clear &= cv2.dilate(mask.astype(np.uint8), _CRACK) == 0
            if (share := float(mask.mean())) >= self._trigger.min_share:
                start, end = boxes[label, :2], boxes[label, :2] + boxes[label, 2:4]
                whole = bool(((start == 0) == (end == size)).all())
                blobs.append(_Blob(mask, tuple(centres[label] / size), share, whole))
        self._belt += (view - self._belt) * self._clear * np.float32(_LEARNING_RATE)
        return blobs, limit

    def _is_hole(self, mask: Mask, view: Floats) -> bool:
        """An object that we took for belt leaves its outline in the belt, not in the view."""
        outline = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, _SPECK) > 0
        now, then = (
            cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SPECK)[outline].sum()
            for image in (view, self._belt)
        )
        return bool(then > now)

    def _follow(self, blobs: list[_Blob], item: Item) -> list[Item]:
        """Pairs the nearest first. Returns the best frames of those that left unseen."""
        gone, fresh = list(self._tracks), list(blobs)
        pairs = [(math.dist(t.blob.centre, b.centre), t, b) for t in gone for b in blobs]
        for distance, track, blob in sorted(pairs, key=lambda pair: pair[0]):
            if distance < _LONGEST_STEP and track in gone and blob in fresh:
                track.blob = blob
                gone.remove(track)
                fresh.remove(blob)
        self._tracks = [t for t in self._tracks if t not in gone] + [_Track(b, item) for b in fresh]
        for track in gone:
            self._usual_share = track.peak_share
        return [track.best for track in gone if track.best is not None]

    def _weigh(self, track: _Track[Item], item: Item, motion: float) -> list[Item]:
        blob = track.blob
        track.peak_share = max(track.peak_share, blob.share)
        track.resting = track.resting + 1 if motion < _MOVING_SHARE else 0
        if track.best is None:
            return []
        leaving = track.merit[0] and not blob.whole
        if (merit := (blob.whole, -motion if blob.whole else blob.share)) >= track.merit:
            track.merit, track.best = merit, item
        in_view = blob.whole or blob.share >= 0.95 * self._usual_share
        if in_view and track.resting >= self._trigger.still_frames:
            track.best = item
        elif not leaving:
            return []
        best, track.best = track.best, None
        return [best]
