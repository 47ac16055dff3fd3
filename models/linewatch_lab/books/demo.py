"""Render the `books` station's demo frames: `python -m linewatch_lab.books.demo`."""

from dataclasses import replace

import cv2
import numpy as np

from linewatch.boxes import Pixels
from linewatch.station import load_station
from linewatch.stations import FOLDER
from linewatch_lab.books import scene
from linewatch_lab.books.gathering import Book, Design
from linewatch_lab.render.chance import Chance

_LOOK = 8


def good_book() -> Book:
    quality = load_station("books").settings.quality
    assert quality
    title = quality.title
    ladder, folds = title.ladder, np.full(title.signatures, 0.014)
    design = Design(ladder, folds, title.spacing, title.mark_length or title.spacing, True, _LOOK)
    return Book(design, ladder, folds)


def frames() -> dict[str, Pixels]:
    good = good_book()
    design, ladder, folds = good.design, good.positions, good.thicknesses
    jumbled = ladder.copy()
    jumbled[[2, 3, 15]] = ladder[3], ladder[2], 1 - ladder[15]
    books = {
        "1-good.jpg": (good, 0.05, 0),
        "2-missing.jpg": (Book(design, np.delete(ladder, 6), folds[1:]), 2.8, 1),
        "3-swapped-and-upside-down.jpg": (replace(good, positions=jumbled), 0.5, 2),
    }
    photos = {}
    for name, (book, angle, condition) in books.items():
        chance = Chance(907, condition)
        outline = scene.outline_at(chance, book, 980, angle) + np.array(scene.FRAME[::-1]) / 2
        photos[name] = scene.render(
            chance, book, outline, condition=scene.CONDITIONS[condition]
        ).image
    return photos


if __name__ == "__main__":
    (FOLDER / "books" / "demo").mkdir(exist_ok=True)
    for name, image in frames().items():
        cv2.imwrite(str(FOLDER / "books" / "demo" / name), image, [cv2.IMWRITE_JPEG_QUALITY, 75])
