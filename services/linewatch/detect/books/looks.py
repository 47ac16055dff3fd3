"""Reading a spine once, or several times if the first look is badly framed or unsure."""

from dataclasses import replace

import numpy as np

from linewatch.boxes import Pixels
from linewatch.detect.backend import Backend
from linewatch.detect.books.objects import Spine
from linewatch.detect.books.outline import Sighting
from linewatch.detect.books.reading import Reading, read
from linewatch.detect.books.strip import cut, lengthened, straightened

_MAX_LOOKS = 4
_MAX_DOUBT = 0.2
# The rows of a strip are stretched by these in turn, so that each look errs differently. Folds of
# more than `_AMPLE_ROWS` are squeezed by as much.
_STRETCHES, _AMPLE_ROWS = (1, 1.3, 1.65), 13
# Under a half, as folds with no mark are far rarer on a line than they were in training.
_MARK_FROM = 0.25


def looked_at(reader: Backend, image: Pixels, sighting: Sighting) -> Spine | None:
    """None if there is no spine after all."""
    outline = lengthened(image, straightened(image, sighting.outline))
    stretch, framed, others = 1.0, list[Reading](), list[Reading]()
    for _ in range(_MAX_LOOKS):
        if not (reading := read(reader, *cut(image, outline, stretch), sighting)):
            break
        outline = reading.spine.outline
        if not reading.framed:
            others.append(reading)
            outline = straightened(image, outline)
            continue
        framed.append(reading)
        if framed[0].doubt <= _MAX_DOUBT or len(framed) == len(_STRETCHES):
            break
        stretch = _STRETCHES[len(framed)] ** (1 if framed[0].fold_rows < _AMPLE_ROWS else -0.7)
    if readings := framed or others[-1:]:
        return _agreed(readings)
    return Spine(sighting) if sighting.cut else None


def _agreed(readings: list[Reading]) -> Spine:
    """The looks vote on the number of folds. Those that won vote on whether each has a mark."""
    counts = [len(reading.placed) for reading in readings]
    count = np.bincount(counts, [max(0.6 - each.fold_doubt, 0.1) for each in readings]).argmax()
    agreeing = [reading for reading in readings if len(reading.placed) == count]
    placed = np.array([reading.placed for reading in agreeing])
    surest = placed.argmax(axis=0), np.arange(count)
    marked = placed.mean(axis=0) > _MARK_FROM
    return replace(
        min(agreeing, key=lambda reading: reading.doubt).spine,
        marks=np.array([each.spine.marks for each in agreeing])[surest][marked],
        mark_confidence=np.mean([each.spine.mark_confidence for each in agreeing], axis=0)[marked],
    )
