"""A book on a conveyor, as a camera sees it."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels, canonical, corners, direction
from linewatch.spine_plane import moved, moved_boxes, onto
from linewatch_lab.books.gathering import Book, random_book
from linewatch_lab.books.spine import paint
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.table import table
from linewatch_lab.sample import Sample

FRAME = (1024, 1280)
CLASSES = ("mark", "spine")
MARK, SPINE = range(2)


class Condition(NamedTuple):
    lit: bool
    noisy: bool

    def __str__(self) -> str:
        return f"{'lit' if self.lit else 'unlit'}, {'high' if self.noisy else 'low'} noise"


# In the order of the book paper's four samples.
CONDITIONS = tuple(Condition(lit, noisy) for lit in (True, False) for noisy in (False, True))


@dataclass(frozen=True)
class Photo:
    """`outline` is the spine's corners, clockwise. `edges` are the folds', as shares across it.

    `marks` has a box for each fold, in the order of `edges`, and NaN for a fold without a mark.
    """

    image: Pixels
    outline: Floats
    edges: Floats
    marks: Floats

    @property
    def printed_marks(self) -> Floats:
        return self.marks[~np.isnan(self.marks[:, 0])]

    @property
    def spine(self) -> Floats:
        return np.asarray(
            moved_boxes(onto((0, 0, 1, 1), self.outline), np.array([[0.5, 0.5, 1, 1, 0]]))[0]
        )


def outline_at(chance: Chance, book: Book, length_px: float, angle: float) -> Floats:
    """The corners of a spine round the origin, in slight perspective."""
    half = np.array([1, book.thicknesses.sum()]) / 2
    flat = half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    flat[:, 0] += flat[:, 1] * chance.normal(0, 0.02)
    flat /= 1 + flat @ chance.normal(0, chance.between(0, 0.05), (2, 1))
    return np.asarray(length_px * flat @ direction(np.array([angle, angle + np.pi / 2])))


def placed(chance: Chance, book: Book) -> Floats:
    """The corners of a spine that lies wholly in the frame, at any rotation."""
    angle = chance.between(0, 2 * np.pi)
    if chance.happens(0.5):
        angle = np.pi * chance.integers(2) + chance.normal(0, chance.log_between(0.01, 0.2))
    shortest_px = max(4.6 / book.thicknesses.min(), 600)
    outline = outline_at(chance, book, chance.between(shortest_px, 1150), angle)
    size = np.array(FRAME[::-1])
    outline *= min(1, *((size - 30) / np.ptp(outline, axis=0)))
    low, high = 14 - outline.min(axis=0), size - 14 - outline.max(axis=0)
    return np.asarray(outline + low + (high - low) * chance.beta(2, 2, 2))


def render(  # noqa: PLR0913
    chance: Chance,
    book: Book,
    outline: Floats | None = None,
    *,
    condition: Condition | None = None,
    shape: tuple[int, int] = FRAME,
    scale: float = 1,
) -> Photo:
    """`outline` and `shape` are in the camera's pixels. `scale` shrinks the photo, for speed."""
    outline = (placed(chance, book) if outline is None else outline) * scale
    shape = round(shape[0] * scale), round(shape[1] * scale)
    spine = paint(chance, book, float(np.linalg.norm(outline[1] - outline[0])) / scale)
    top, bottom = spine.edges_px[[0, -1]]
    to_frame = onto((spine.left_px, top, spine.right_px, bottom), outline)
    layers = cv2.merge([spine.shade * spine.cover, spine.cover])
    if scale != 1:
        layers = cv2.resize(layers, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    centred = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    warp = np.linalg.inv(centred) @ to_frame @ np.diag([1 / scale, 1 / scale, 1]) @ centred
    shade, cover = (cv2.warpPerspective(layer, warp, shape[::-1]) for layer in cv2.split(layers))
    ground = _conveyor(chance, shape, outline, scale)
    if chance.happens(0.3):
        soft, (down, right) = int(chance.between(4, 24) * scale) + 1, chance.normal(0, 7, 2) * scale
        shadow = np.roll(cv2.blur(cover, (soft, soft)), (int(down), int(right)), (0, 1))
        ground *= 1 - shadow * chance.between(0.2, 0.8)
    condition = condition or CONDITIONS[chance.integers(4)]
    image = _exposed(chance, ground * (1 - cover) + shade, condition, scale)
    edges = (spine.edges_px - top) / (bottom - top)
    return Photo(image, outline, edges, moved_boxes(to_frame, spine.marks))


def render_stray(chance: Chance, book: Book, scale: float = 1) -> Photo:
    """A frame that was taken too early or too late: the book is cut off, or out of sight."""
    outline = placed(chance, book)
    axis, side = int(chance.happens(0.3)), chance.choice([-1, 1])
    span = outline[:, axis]
    gap = FRAME[1 - axis] - span.max() if side > 0 else span.min()
    outline[:, axis] += side * (gap + np.ptp(span) * chance.between(0.1, 1.5))
    return render(chance, book, outline, scale=scale)


def random_frame(chance: Chance) -> Sample:
    """Any book in any condition, with a box for each mark and one for the spine."""
    photo = render(chance, random_book(chance))
    boxes = canonical(np.vstack([photo.printed_marks, photo.spine]))
    classes = np.array([MARK] * (len(boxes) - 1) + [SPINE], np.intp)
    return Sample(photo.image, boxes, classes, np.ones(len(boxes)))


def _conveyor(chance: Chance, shape: tuple[int, int], outline: Floats, scale: float) -> Floats:
    """The belt, with rails and litter. Some rails run right along the book, as bright as it is."""
    size, coarse = np.array(shape[::-1]), 2 if scale > 0.5 and chance.happens(0.8) else 1
    belt = table(chance, (shape[0] // coarse, shape[1] // coarse), chance.between(0.06, 0.55))
    ground = np.clip(cv2.resize(belt, shape[::-1]) * 160, 0, 125).astype(np.uint8)
    along = outline[1] - outline[0]
    travel = np.arctan2(along[1], along[0]) if chance.happens(0.5) else 0
    boxes = [
        [*size * chance.random(2), 4000, chance.log_between(2, 60), travel + chance.normal(0, 0.02)]
        for _ in range(chance.integers(7))
    ]
    for _ in range(chance.choice([0, 0, 1, 2])):
        width, side = chance.log_between(3, 40), chance.choice([0, 2])
        angle = np.arctan2(*(outline[side + 1] - outline[side])[::-1])
        away = direction(np.array(angle - np.pi / 2)) * width * scale * chance.between(-0.3, 0.9)
        middle = outline[side : side + 2].mean(axis=0) + away
        boxes.append([*middle, 4000, width, angle + chance.normal(0, 0.015)])
    for _ in range(int(chance.sometimes(0.4, 1, 6))):
        sides = chance.log_between(15, 220), chance.log_between(6, 90)
        boxes.append([*size * chance.random(2), *sides, chance.between(0, np.pi)])
    for box in corners(np.array(boxes).reshape(-1, 5) * [1, 1, scale, scale, 1]):
        points = (box * 16).astype(np.int32)
        cv2.fillConvexPoly(ground, points, chance.between(5, 185), cv2.LINE_AA, 4)
    for _ in range(chance.integers(12)):
        place = size * chance.random(2)
        if chance.happens(0.2):
            place = moved(onto((0, 0, 1, 1), outline), chance.permutation([chance.random(), 1]))
        radius = int(chance.log_between(2, 30) * scale) + 1
        cv2.circle(ground, place.astype(int).tolist(), radius, chance.between(5, 200), -1)
    return ground.astype(np.float32) / 160


def _exposed(chance: Chance, scene: Floats, condition: Condition, scale: float) -> Pixels:
    paper = chance.between(120, 235) if condition.lit else chance.between(34, 95)
    noise = chance.between(5, 15) if condition.noisy else chance.between(0.8, 4)
    light = chance.field((16, 16), chance.log_between(6, 30)) * chance.between(0, 0.16)
    light = paper * np.exp(light - light.mean()).clip(0.6, 242 / paper)
    image = scene * cv2.resize(light, scene.shape[::-1]) + chance.sometimes(0.3, 0, 0.12) * paper
    blur_px = max(chance.log_between(0.35, 1.3) * scale, 0.3)
    smear = chance.between(1, 2) if chance.happens(0.15) else 1
    image = cv2.GaussianBlur(image, (0, 0), blur_px * smear, sigmaY=blur_px)
    image += chance.standard_normal(image.shape, np.float32) * (min(noise, paper / 4) * scale)
    pixels: Pixels = np.clip(image + 0.5, 0, 255).astype(np.uint8)
    if scale < 1 or chance.happens(0.3):
        return pixels
    saved = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(chance.integers(70, 96))])
    return np.asarray(cv2.imdecode(saved[1], cv2.IMREAD_GRAYSCALE))
