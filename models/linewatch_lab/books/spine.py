"""A book's spine, painted flat: folds, marks, print and thread."""

import string
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Floats
from linewatch_lab.books.gathering import Book
from linewatch_lab.render.chance import Chance

_BORDER_PX = 8
_FINE = 4


@dataclass(frozen=True)
class Painted:
    """`shade` is 1 on plain paper, and `cover` is 0 beside the book.

    `edges_px` are the rows between the folds. `marks` are boxes, and NaN for a fold without one.
    """

    shade: Floats
    cover: Floats
    left_px: float
    right_px: float
    edges_px: Floats
    marks: Floats


def paint(chance: Chance, book: Book, length_px: float) -> Painted:
    look = Chance(book.design.look)
    order = slice(None, None, 1 if book.design.first_on_top else -1)
    count = len(book.positions)
    uneven = chance.uniform(-1, 1, count) * look.sometimes(0.75, 0.02, 0.2)
    heights = book.thicknesses[order] * length_px * (1 + uneven) * chance.between(0.96, 1.04)
    edges = _BORDER_PX + np.concatenate([[0], np.cumsum(heights)])
    shape = int(edges[-1]) + _BORDER_PX, int(length_px) + 2 * _BORDER_PX
    shade = _paper(chance, look, edges, shape)

    jogs = chance.normal(0, look.sometimes(0.4, 0.2, 1.2), count)
    stray = look.between(0.01, 0.07) * min(book.design.step, 0.05) * length_px
    marks = np.zeros((count, 5))
    marks[:, 0] = _BORDER_PX + book.positions[order] * length_px + chance.normal(0, stray, count)
    marks[:, 2] = book.design.mark_length * length_px * chance.normal(1, 0.02, count)
    share = np.minimum(look.between(0.65, 1.1) * chance.uniform(0.88, 1.08, count), 1)
    narrow = chance.random(count) < look.sometimes(0.85, 0.03, 0.25)
    share[narrow] = chance.uniform(0.24, 0.45, narrow.sum())
    marks[:, 3] = np.maximum(heights * share, 1.6)
    aside = chance.uniform(-0.5, 0.5, count) * look.sometimes(0.7, 0.3, 1)
    marks[:, 1] = edges[:-1] + heights / 2 + aside * (heights - marks[:, 3])

    if look.happens(0.35):
        _print(chance, look, shade, edges, marks)
    paper = shade.copy()
    inks = look.between(0.03, 0.36) + chance.uniform(0, look.between(0.02, 0.2), count)
    for (x, y, length, width, _), ink in zip(marks, inks, strict=True):
        if not np.isnan(x):
            _dab(shade, (x - length / 2, x + length / 2), (y - width / 2, y + width / 2), ink)
    if look.happens(0.85):
        widest = min(0.3 * marks[0, 2], 10)
        _sew(chance, look, shade, paper, edges, look.between(0.3, 1) * widest)
    for _ in range(int(chance.sometimes(0.3, 1, 25))):  # specks
        x, y, size = chance.random() * shape[1], chance.random() * shape[0], chance.between(1, 4)
        _dab(shade, (x, x + size), (y, y + size), chance.between(0.2, 0.8))

    rows = np.arange(shape[0]) + 0.5
    left = _BORDER_PX + jogs[np.clip(np.searchsorted(edges, rows) - 1, 0, count - 1), None]
    columns = np.arange(shape[1], dtype=np.float32) + 0.5 - left.astype(np.float32)
    cover = np.clip(np.minimum(columns, np.float32(length_px) - columns) + 0.5, 0, 1)
    cover *= _overlap(shape[0], edges[0], edges[-1])[:, None]
    return Painted(shade, cover, _BORDER_PX, _BORDER_PX + length_px, edges, marks)


def _overlap(size: int, start: float, end: float) -> Floats:
    """How much of each pixel lies between `start` and `end`."""
    pixels = np.arange(size)
    shared = np.minimum(pixels + 1, end) - np.maximum(pixels, start)
    return np.asarray(shared.clip(0, 1), np.float32)


def _dab(shade: Floats, x_px: tuple[float, float], y_px: tuple[float, float], ink: float) -> None:
    left, top = max(int(x_px[0]), 0), max(int(y_px[0]), 0)
    area = shade[top : int(y_px[1]) + 1, left : max(int(x_px[1]) + 1, 0)]
    down = _overlap(area.shape[0], y_px[0] - top, y_px[1] - top)
    area += (ink - area) * np.outer(down, _overlap(area.shape[1], x_px[0] - left, x_px[1] - left))


def _paper(chance: Chance, look: Chance, edges: Floats, shape: tuple[int, int]) -> Floats:
    """Each fold is rounded, or flat with a crease beside it, or both, and may be lit aslant."""
    count = len(edges) - 1
    rows = (np.arange(shape[0] * _FINE) + 0.5) / _FINE
    place = np.clip(np.interp(rows, edges, np.arange(count + 1)), 0, count - 1e-6)
    fold, phase = place.astype(int), place % 1
    from_edge_px = np.minimum(phase, 1 - phase) * np.diff(edges)[fold]
    if look.happens(0.5):
        rounded = 1 - np.sin(np.pi * phase) ** look.log_between(0.3, 2)
    else:
        rounded = np.abs(2 * phase - 1) ** look.log_between(1.5, 8)
    crease = np.exp(-((from_edge_px / look.between(0.6, 1.6)) ** 2))
    mix = np.clip(look.between(-0.6, 1.4), 0, 1)
    depth = look.log_between(0.11, 0.6) * (1 + chance.normal(0, look.between(0, 0.2), count + 1))
    profile = 1 - depth[place.round().astype(int)] * (mix * crease + (1 - mix) * rounded)
    profile *= 1 + (phase - 0.5) * look.sometimes(0.3, -0.6, 0.6) * depth.mean()
    profile *= 1 + chance.normal(0, look.sometimes(0.7, 0, 0.04), count)[fold]
    profile = (profile / np.median(profile)).reshape(-1, _FINE).mean(axis=1)
    grain = chance.field(shape, look.log_between(6, 200), look.log_between(2, 30))
    return np.asarray(profile[:, None].astype(np.float32) * (1 + grain * look.between(0, 0.025)))


def _print(chance: Chance, look: Chance, shade: Floats, edges: Floats, marks: Floats) -> None:
    """The title's short name and a number on each fold, or larger words across the spine."""
    layer = np.zeros(shade.shape, np.uint8)
    letters = list(string.ascii_letters + string.digits * 2 + "    ")
    words, face = "".join(look.choice(letters, look.integers(2, 22))), int(look.integers(5))
    left, bold = int(look.between(0.03, 0.85) * shade.shape[1]), 1 + look.happens(0.3)
    if look.happens(0.7):
        size, share = np.diff(edges).mean() * look.between(0.02, 0.035), look.between(0.2, 2)
        for number, bottom in enumerate(edges[1:] - 0.15 * np.diff(edges)):
            if chance.happens(share):
                cv2.putText(layer, f"{words} {number}", (left, int(bottom)), face, size, 255, bold)
    else:
        corner = left, int(look.between(0.3, 1) * shade.shape[0])
        cv2.putText(layer, words, corner, face, look.between(0.4, 1.3), 255, bold)
    for x, y, length, width, _ in marks[~np.isnan(marks[:, 0])]:
        top, start = max(int(y - width / 2), 0), max(int(x - length / 2 - 4), 0)
        layer[top : int(y + width / 2) + 1, start : int(x + length / 2) + 5] = 0
    shade *= 1 - layer * np.float32(look.between(0.3, 0.85) / 255)


def _sew(  # noqa: PLR0913, PLR0917
    chance: Chance, look: Chance, shade: Floats, paper: Floats, edges: Floats, width_px: float
) -> None:
    """Threads across the spine, which cut the marks that they cross, and their needle holes."""
    count, tone = int(look.integers(3, 11)), look.between(0.8, 1.12)
    first = look.between(0.06, 0.2)
    plain, holes = look.happens(0.6), look.sometimes(0.6, 0.25, 0.8)
    for x in np.linspace(first, 1 - first, count) * shade.shape[1] + chance.normal(0, 3):
        left = int(x)
        across = _overlap(int(width_px) + 2, x - left, x - left + width_px)
        columns = slice(left, left + len(across))
        thread = tone if plain else paper[:, columns] * tone
        shade[:, columns] += (thread - shade[:, columns]) * across
        if holes:
            rows = (edges[:-1] + np.diff(edges) * look.choice([0, 0.5])).astype(int)
            shade[rows[:, None] + np.arange(look.integers(1, 3)), columns] *= 1 - holes * across
