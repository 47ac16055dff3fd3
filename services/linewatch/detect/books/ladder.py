"""Finding a book's folds and marks: a locator finds the spine, and a reader reads its strip."""

import numpy as np

from linewatch.boxes import Pixels
from linewatch.detect.backend import Backend
from linewatch.detect.books.objects import Spine, spine_objects
from linewatch.detect.books.outline import Sighting, sight
from linewatch.detect.books.reading import read
from linewatch.detect.books.strip import cut, lengthened, straightened
from linewatch.pixels import grey
from linewatch.records import Objects
from linewatch.spine_plane import moved, onto

_MAX_LOOKS = 3
# The reader counts folds best when each has about this many rows.
_FEWEST_ROWS, _BEST_ROWS = 9, 13
_MAX_STRETCH = 3
_MAX_DOUBT = 0.2


class LadderFinder:
    """Stateless, so threads may share one."""

    def __init__(self, locator: Backend, reader: Backend) -> None:
        self._locator = locator
        self._reader = reader

    def find(self, image: Pixels, confidence: float | None = None) -> Objects:
        """Each fold takes its likeliest mark, if any, so `confidence` is unused."""
        image = grey(image)
        spines = [self._spine(image, sighting) for sighting in sight(self._locator, image)]
        return spine_objects(_books([spine for spine in spines if spine]), image.shape)

    def _spine(self, image: Pixels, sighting: Sighting) -> Spine | None:
        """A look that is badly framed, too small or unsure is followed by a better one."""
        outline = lengthened(image, straightened(image, sighting.outline))
        stretch, readings = 1.0, []
        for _ in range(_MAX_LOOKS):
            if not (reading := read(self._reader, *cut(image, outline, stretch), sighting)):
                break
            fit = reading.framed and reading.fold_rows >= _FEWEST_ROWS
            readings.append((not fit, reading.doubt, reading.spine))
            if fit and reading.doubt <= _MAX_DOUBT:
                break
            outline = reading.spine.outline
            if not reading.framed:
                outline = straightened(image, outline)
            change = _BEST_ROWS / reading.fold_rows
            stretch = min(stretch * (change if abs(change - 1) > 0.15 else 1.3), _MAX_STRETCH)
        if not readings:
            return Spine(sighting) if sighting.cut else None
        # The surest look settles how many folds there are. A faint mark may show in only one.
        spines = [spine for *_, spine in sorted(readings, key=lambda entry: entry[:2])]
        agreeing = [spine for spine in spines if len(spine.folds) == len(spines[0].folds)]
        return max(agreeing, key=lambda spine: len(spine.marks))


def _books(spines: list[Spine]) -> list[Spine]:
    """Without a spine that was sighted twice, or something unmarked that lies beside a book."""
    books: list[Spine] = []
    for spine in sorted(spines, key=lambda spine: -len(spine.marks)):
        centre = spine.outline.mean(axis=0)
        places = [moved(np.linalg.inv(onto((-1, -1, 1, 1), b.outline)), centre) for b in books]
        if not books or (len(spine.marks) and all(np.abs(place).max() > 1 for place in places)):
            books.append(spine)
    return books
