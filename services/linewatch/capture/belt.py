"""Learns what the empty belt looks like, and finds what lies on it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linewatch.boxes import Floats, Mask
from linewatch.capture.blobs import Blob, edge, grown, pieces, rise, steps_in

# A pixel differs when it is off by so many grey levels, or so many times the belt's own unrest.
_LEAST_LEVELS, _UNRESTS = 6, 3
# However restless the belt, this share of its distance from black or white is a difference.
_ALWAYS = 0.4
# An object differs by so many times as much, and its edge has such a share of that in one step.
# A moving belt's blotches are fainter, or softer.
_CLEARLY, _CRISP = 1.5, 0.45
# A patch is cut at a share of its own contrast, which parts it from shadows and blotches. What
# then has no crisp edge may be an object on a stain, and is cut again, higher.
_CUTS = 0.35, 0.6, 0.8
_LEARNING_RATE = 0.02


class Belt:
    """The first view is taken for empty. Whatever lay in it is forgotten once it has moved."""

    def __init__(self, view: Floats, min_share: float, min_contrast: float) -> None:
        self.empty, self._min_share, self._min_contrast = view.copy(), min_share, min_contrast
        self.limit: float = _LEAST_LEVELS
        self.was_covered = False
        self._asked: float = _LEAST_LEVELS
        self._clear, self._views = np.ones(view.shape, bool), 1

    def blobs(self, view: Floats) -> list[Blob]:
        if self._clear.mean() > 0.1:
            self._follow_light(view)
        steps = steps_in(view)
        self._forget_what_left(view, steps)
        difference = np.abs(view - self.empty)
        patches = list(self._objects(difference, steps))
        self._clear = np.ones(view.shape, bool)
        for patch in patches:
            self._clear &= ~grown(patch.mask, 2)
        self._views += 1
        rate = np.float32(max(_LEARNING_RATE, 1 / self._views))
        self.empty += (view - self.empty).clip(-self.limit, self.limit) * self._clear * rate
        return [
            replace(
                patch, contrast=_rank(difference[patch.mask], 1 - self._min_share / 4 / patch.share)
            )
            for patch in patches
            if patch.share >= self._min_share
        ]

    def _follow_light(self, view: Floats) -> None:
        """What changes all of the bare belt alike is the light."""
        level = _rank(view[self._clear], 0.5)
        gain = (level + 4) / (_rank(self.empty[self._clear], 0.5) + 4)
        self.empty = (self.empty + 4) * np.float32(gain) - 4
        unrest = _rank(np.abs(view - self.empty)[self._clear], 0.5)
        room = min(level, 255 - level)
        self._asked = max(_LEAST_LEVELS, self._min_contrast * room / _CLEARLY)
        self.limit = max(self._asked, min(_UNRESTS * unrest, _ALWAYS * room))

    def _forget_what_left(self, view: Floats, steps: Floats) -> None:
        """An object that we took for belt leaves its outline in the belt, and not in the view."""
        if (outlines := steps_in(self.empty)).max() <= self.limit:
            return
        for sign in (1, -1):
            difference = sign * (view - self.empty)
            for rough in self._pieces(difference > self.limit):
                for patch in self._cut(rough.mask, difference, _CUTS[0]):
                    if edge(patch.mask, outlines) > max(edge(patch.mask, steps), self.limit):
                        hole = grown(patch.mask, 1)
                        self.empty[hole], self.was_covered = view[hole], True

    def _objects(self, difference: Floats, steps: Floats) -> Iterator[Blob]:
        soft = list(self._pieces(difference > self.limit))
        for share in _CUTS:
            patches = [part for each in soft for part in self._cut(each.mask, difference, share)]
            soft = [patch for patch in patches if not self._is_crisp(patch.mask, difference, steps)]
            yield from (patch for patch in patches if patch not in soft)
            soft = [patch for patch in soft if patch.share >= self._min_share]

    def _is_crisp(self, mask: Mask, difference: Floats, steps: Floats) -> bool:
        """Its edge is steep for its contrast, and is by itself enough of a difference."""
        steep = edge(mask, steps) > _CRISP * _rank(difference[mask], 0.5)
        return steep and rise(mask, difference) > self._asked

    def _cut(self, mask: Mask, difference: Floats, share: float) -> Iterator[Blob]:
        if (contrast := _rank(difference[mask], 0.75)) > _CLEARLY * self._asked:
            yield from self._pieces(mask & (difference > share * contrast))

    def _pieces(self, differs: Mask) -> Iterator[Blob]:
        """Also those that are too small to count, so that one which is coming in is not learned."""
        return pieces(differs, self._min_share / 4)


def _rank(values: Floats, share: float) -> float:
    """A quantile. NumPy's own is slow to set up, and a view needs dozens."""
    index = int(share * (len(values) - 1))
    return float(np.partition(values, index)[index])
