"""What the locator and the reader learn from, and their losses."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linewatch.boxes import Floats, Pixels
from linewatch.detect.books.outline import MASK_STRIDE_PX, SIDE_PX, levelled
from linewatch.detect.books.strip import CELL_COLUMNS, COLUMNS, PAPER_LEVEL, cut
from linewatch.spine_plane import moved, moved_boxes, onto, sides_px
from linewatch_lab.books import scene
from linewatch_lab.books.gathering import random_book
from linewatch_lab.books.networks import Locator, Reader
from linewatch_lab.render.chance import Chance

_WINDOW_ROWS = 384
_binary = functional.binary_cross_entropy_with_logits


@dataclass(frozen=True)
class Lesson:
    image: Pixels
    truth: Floats


def any_frame(chance: Chance, scale: float) -> scene.Photo:
    """A whole frame, shrunk. In some the book is small, cut off or absent."""
    book = random_book(chance)
    if chance.happens(0.15):
        return scene.render_stray(chance, book, scale)
    outline = scene.placed(chance, book)
    outline += (outline.mean(axis=0) - outline) * chance.sometimes(0.2, 0, 0.5)
    return scene.render(chance, book, outline, scale=scale)


def locator_lesson(chance: Chance) -> Lesson:
    photo = any_frame(chance, SIDE_PX / max(scene.FRAME))
    mask = np.zeros(np.array(photo.image.shape) * 2, np.uint8)
    cv2.fillConvexPoly(mask, ((photo.outline * 2 - 0.5) * 16).astype(np.int32), 255, cv2.LINE_8, 4)
    shrink = 0.5 / MASK_STRIDE_PX
    cover = cv2.resize(mask, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return Lesson(levelled(photo.image), cover.astype(np.float16) / 255)


def locator_loss(network: Locator, chance: Chance, lessons: list[Lesson]) -> dict[str, Tensor]:
    images = np.stack([_retoned(chance, lesson.image) for lesson in lessons])
    cover = np.stack([lesson.truth for lesson in lessons])
    if chance.happens(0.3):
        images, cover = images.swapaxes(1, 2), cover.swapaxes(1, 2)
    axes = tuple(axis for axis in (1, 2) if chance.happens(0.5))
    device = network.answer.weight.device
    logits = network(torch.tensor(np.flip(images, axes).copy(), device=device)[..., None])[:, 0]
    truth = logits.new_tensor(np.flip(cover, axes).copy())
    overlap = (logits.sigmoid() - truth).abs().sum((1, 2)) / (truth.sum((1, 2)) + 600)
    return {"cover": 10 * _binary(logits, truth), "overlap": overlap.mean()}


def close_view(chance: Chance) -> scene.Photo:
    """Only the spine's surroundings, which is all that a crop shows and is quick to render."""
    book = random_book(chance)
    length_px = chance.between(max(4.3 / book.thicknesses.min(), 560), 1150)
    outline = scene.outline_at(chance, book, length_px, chance.normal(0, 0.015))
    outline += length_px * np.array([0.085, 0.036]) - outline.min(axis=0)
    width, height = (outline.max(axis=0) + outline.min(axis=0)).astype(int).tolist()
    return scene.render(chance, book, outline, shape=(height, width))


def reader_lesson(chance: Chance) -> Lesson:
    """A strip, cut as badly as the locator might, and the truth of each of its rows.

    That is: the place across its fold from 0 to 1, the spine's two ends, and the column, length,
    width and row offset of the fold's mark. What does not exist is NaN.
    """
    photo = close_view(chance)
    sloppy = chance.log_between(0.4, 2)
    error = np.zeros((4, 2))
    error[:, 0] = (chance.normal(0, 6, 2)[[0, 1, 1, 0]] + chance.normal(0, 3, 4)) * sloppy
    error[:, 1] = chance.normal(0, 3 * sloppy, 2).clip(-4, 14)[[0, 0, 1, 1]] * [-1, -1, 1, 1]
    error[:, 1] += chance.normal(0, 0.4 * sloppy, 4)
    strip, to_frame = cut(photo.image, photo.outline + error)
    to_strip = np.linalg.inv(to_frame)
    from_spine = to_strip @ onto((0, 0, 1, 1), photo.outline)
    left, middle, right = (
        moved(from_spine, np.column_stack([np.full_like(photo.edges, x), photo.edges]))
        for x in (0, 0.5, 1)
    )
    rows = np.arange(len(strip)) + 0.5
    place = np.interp(rows, middle[:, 1], np.arange(len(middle)), np.nan, np.nan)
    fold = np.nan_to_num(place).astype(int).clip(max=len(photo.marks) - 1)
    marks = moved_boxes(to_strip, photo.marks)[fold]
    marks[:, 3] = photo.marks[fold, 3] * np.ptp(middle[:, 1]) / sides_px(photo.outline)[1]
    ends = (np.interp(rows, end[:, 1], end[:, 0]) for end in (left, right))
    truth = np.column_stack([place % 1, *ends, marks[:, [0, 2, 3]], marks[:, 1] - rows])
    truth[np.isnan(place)] = np.nan
    return Lesson(strip, truth.astype(np.float32))


def _varied(chance: Chance, lesson: Lesson) -> Lesson:
    image, truth = _retoned(chance, lesson.image), lesson.truth.copy()
    if chance.happens(0.5):
        image, truth = image[::-1], truth[::-1]
        truth[:, 0], truth[:, 6] = 1 - truth[:, 0], -truth[:, 6]
    if chance.happens(0.5):
        image = image[:, ::-1]
        truth[:, 1:4] = COLUMNS - truth[:, [2, 1, 3]]
    skip = chance.integers(2)
    return Lesson(image[skip:], truth[skip:])


def _retoned(chance: Chance, image: Pixels) -> Pixels:
    level = PAPER_LEVEL
    tones = level * (np.arange(256) / level) ** chance.log_between(0.75, 1.35)
    tones *= chance.between(0.92, 1.08)
    return np.asarray(cv2.LUT(image, tones.clip(0, 255).round().astype(np.uint8)))


def reader_loss(network: Reader, chance: Chance, lessons: list[Lesson]) -> dict[str, Tensor]:
    """Strips differ in height, so they are laid one under another and cut into windows."""
    lessons = [_varied(chance, lesson) for lesson in lessons]
    total = max(sum(len(lesson.image) for lesson in lessons) // _WINDOW_ROWS, 1) * _WINDOW_ROWS
    images = np.resize(np.concatenate([lesson.image for lesson in lessons]), (total, COLUMNS))
    device = network.back.weight.device
    rows, cells = network(torch.tensor(images, device=device).view(-1, _WINDOW_ROWS, COLUMNS, 1))
    inside, central, bare = rows.transpose(0, 1).flatten(1)
    truth = rows.new_tensor(np.resize(np.concatenate([x.truth for x in lessons]), (total, 7)))
    on_fold, marked = ~truth[:, 0].isnan(), ~truth[:, 3].isnan()
    phase, left, right, column, length, width, offset = truth.nan_to_num()[..., None].unbind(1)
    cover, score, *geometry = cells.transpose(0, 1).flatten(1, 2)

    centres = (torch.arange(COLUMNS // CELL_COLUMNS, device=device) + 0.5) * CELL_COLUMNS
    covered = (torch.minimum(centres - left, right - centres) / CELL_COLUMNS + 0.5).clamp(0, 1)
    closeness = -torch.cos(2 * torch.pi * phase[:, 0])
    weight = on_fold * (closeness + 0.4).clamp(0, 1)
    near = (1 - (centres - column).abs() / CELL_COLUMNS).clamp(min=0) * marked[:, None]
    choice = torch.cat([score, bare[:, None]], dim=1).log_softmax(dim=1)
    wanted = torch.cat([near, ~marked[:, None]], dim=1)
    wrong = (wanted * ((wanted + 1e-6).log() - choice)).sum(dim=1)
    targets = (
        (column - centres) / 2,
        (length / 10 + 1e-6).log(),
        (width / 8 + 1e-6).log(),
        offset / 4,
    )
    astray = sum(
        functional.smooth_l1_loss(answer, target.expand_as(answer), beta=0.05, reduction="none")
        for answer, target in zip(geometry, targets, strict=True)
    )
    ends = _binary(cover, covered, reduction="none").sum(dim=1)
    return {
        "inside": 8 * _binary(inside, on_fold.float()),
        "folds": 6 * _binary(central, on_fold * (0.5 + 0.8 * closeness).clamp(0, 1)),
        "ends": 0.3 * (ends * on_fold).sum() / on_fold.sum(),
        "marks": 2 * (wrong * weight).sum() / weight.sum(),
        "boxes": (astray * near * weight[:, None]).sum() / weight.sum(),
    }
