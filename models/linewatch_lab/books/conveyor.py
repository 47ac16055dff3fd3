"""A video of books on a belt whose speed changes: `python -m linewatch_lab.books.conveyor OUT.mp4`.

Most books halt under the camera. Some run through, and now and then the line stands with a book
half in view. The belt's texture moves too, and the light drifts.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch_lab.books.demo import good_book
from linewatch_lab.books.gathering import Book, gather
from linewatch_lab.books.scene import FRAME
from linewatch_lab.books.spine import paint
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.table import table

FPS = 25
_LENGTH_PX, _KINDS = 860, 8
_EXPOSURE = 0.004  # of the time between frames


@dataclass(frozen=True)
class Conveyor:
    """`books` lie with their middles at `places_px`. `travel_px` is the belt's, in each frame.

    `wear` is how likely the belt is to have stains, scratches, glare and seams: all have, at 7.
    """

    books: list[Book]
    places_px: Floats
    travel_px: Floats
    seed: int
    wear: float = 0

    def in_full_view(self, frame: int) -> list[int]:
        off_centre = np.abs(self.places_px - self.travel_px[frame])
        return [int(book) for book in np.flatnonzero(off_centre < (FRAME[1] - _LENGTH_PX) / 2)]

    def frames(self, scale: float = 1) -> Iterator[Pixels]:
        chance = Chance(self.seed, 1)
        height, width = (round(side * scale) for side in FRAME)
        belt = table(chance, FRAME, chance.between(0.15, 0.4), self.wear)
        belt = np.asarray(cv2.resize(belt, (width, height), interpolation=cv2.INTER_AREA))
        belt = np.hstack([belt, belt[:, ::-1], belt])  # so that it has no seam
        noise = chance.standard_normal((height + 64, width + 64), np.float32) * 2.5 * scale**0.5
        kinds = {id(book): book for book in self.books}
        sprites = {key: _sprite(chance, book, scale) for key, book in kinds.items()}
        poses = np.c_[chance.normal(0, 60, len(self.books)), chance.normal(0, 2, len(self.books))]
        for number, travel in enumerate(self.travel_px):
            scene = belt[:, round(travel * scale) % (2 * width) :][:, :width].copy()
            for index in np.flatnonzero(np.abs(self.places_px - travel) < FRAME[1]):
                centre = (self.places_px[index] - travel) * scale + width / 2
                place = centre, poses[index, 0] * scale + height / 2
                _lay(scene, sprites[id(self.books[index])], place, poses[index, 1])
            smear = (travel - self.travel_px[max(number - 1, 0)]) * _EXPOSURE
            blurs = max((0.6 + smear) * scale, 0.3), max(0.6 * scale, 0.3)
            seen = cv2.GaussianBlur(scene, (0, 0), blurs[0], sigmaY=blurs[1])
            down, right = chance.integers(64, size=2)
            grain = noise[down : down + height, right : right + width]
            light = 185 + 25 * np.sin(number / 130)
            yield np.asarray(cv2.convertScaleAbs(cv2.scaleAdd(seen, light, grain)))

    def write(self, path: Path, scale: float = 1) -> None:
        with av.open(str(path), "w") as video:
            stream = video.add_stream("libx264", FPS, {"preset": "ultrafast", "crf": "20"})
            codec = stream.codec_context
            codec.height, codec.width = (round(side * scale) for side in FRAME)
            for image in self.frames(scale):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray")))
            video.mux(stream.encode())


def conveyor(count: int, seed: int = 0, wear: float = 0) -> Conveyor:
    """One book in eight lacks a signature."""
    chance, good = Chance(seed), good_book()
    kinds = [gather(chance, good.design, "missing")]
    kinds += [gather(chance, good.design) for _ in range(_KINDS - 1)]
    books = [kinds[kind] for kind in chance.integers(_KINDS, size=count)]
    places = FRAME[1] + np.cumsum(_LENGTH_PX + chance.uniform(120, 800, count))
    travel, phase = [0.0] * 3, chance.between(0, 6)

    def move(to_px: float, speed_px: float, rest: int) -> None:
        while travel[-1] < to_px:
            travel.append(min(travel[-1] + speed_px * chance.between(0.85, 1.15), to_px))
        travel.extend([travel[-1]] * rest)

    for index, place in enumerate(places):
        speed_px = 170 + 120 * np.sin(phase + index / 9)
        if chance.happens(0.1):
            move(place - chance.between(400, 800), speed_px, 8)
        halts = chance.happens(0.7)
        move(place + chance.normal(0, 40), speed_px, int(chance.integers(3, 9)) * halts)
    move(places[-1] + 1.5 * FRAME[1], 150, 3)
    return Conveyor(books, places, np.array(travel), seed, wear)


def _sprite(chance: Chance, book: Book, scale: float) -> Floats:
    spine = paint(chance, book, _LENGTH_PX)
    layers = np.dstack([spine.shade * spine.cover, spine.cover]).astype(np.float32)
    return np.asarray(cv2.resize(layers, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def _lay(scene: Floats, sprite: Floats, place: tuple[float, float], degrees: float) -> None:
    middle = np.array(sprite.shape[1::-1]) / 2
    warp = cv2.getRotationMatrix2D(tuple(middle), degrees, 1)
    warp[:, 2] += np.array(place) - middle
    shade, cover = cv2.split(cv2.warpAffine(sprite, warp, scene.shape[::-1]))
    scene += shade - scene * cover


if __name__ == "__main__":
    conveyor(200).write(Path(sys.argv[1]))
