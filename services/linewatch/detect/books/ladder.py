"""Finding a book's folds and marks: a locator finds the spine, and a reader reads its strip."""

import numpy as np

from linewatch.boxes import Pixels
from linewatch.detect.backend import Backend
from linewatch.detect.books.looks import looked_at
from linewatch.detect.books.objects import Spine, spine_objects
from linewatch.detect.books.outline import SIDE_PX, sight
from linewatch.pixels import grey
from linewatch.records import Objects
from linewatch.spine_plane import moved, onto, sides_px

# A spine that is thinner than this share of the frame can be taken for a rail, wholly or in part.
_THIN_SHARE = 0.04


class LadderFinder:
    """Stateless, so threads may share one."""

    def __init__(self, locator: Backend, reader: Backend) -> None:
        self._locator = locator
        self._reader = reader

    def find(self, image: Pixels, confidence: float | None = None) -> Objects:
        """Each fold takes its likeliest mark, if any, so `confidence` is unused."""
        image = grey(image)
        books = self._books(image, SIDE_PX)
        if all(sides_px(book.outline)[1] < _THIN_SHARE * max(image.shape) for book in books):
            closer = self._books(image, 2 * SIDE_PX)
            books = max(books, closer, key=lambda found: max(map(_worth, found), default=0))
        return spine_objects(books, image.shape)

    def _books(self, image: Pixels, side_px: int) -> list[Spine]:
        """Without a spine that was sighted twice, or something unmarked beside a book."""
        sightings = sight(self._locator, image, side_px)
        spines = [spine for each in sightings if (spine := looked_at(self._reader, image, each))]
        books: list[Spine] = []
        for spine in sorted(spines, key=_worth, reverse=True):
            if not books or (len(spine.marks) and not any(_covers(b, spine) for b in books)):
                books.append(spine)
        return books


def _worth(spine: Spine) -> float:
    """Most for the one with the most sure marks, and then for the longest."""
    return float(spine.mark_confidence.sum() * sides_px(spine.outline)[0] ** 0.5)


def _covers(book: Spine, other: Spine) -> bool:
    to_book = np.linalg.inv(onto((-1, -1, 1, 1), book.outline))
    return bool(np.abs(moved(to_book, other.outline.mean(axis=0))).max() <= 1)
