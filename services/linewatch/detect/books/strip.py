"""A spine, cut out of its frame and laid straight."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from linewatch.boxes import Floats, Pixels
from linewatch.pixels import resized
from linewatch.spine_plane import moved, onto, sides_px, warped

# The reader's strip is squeezed along the spine, where little changes, and not across it.
COLUMNS, MARGIN_COLUMNS, CELL_COLUMNS = 256, 16, 4
ROWS_PER_LENGTH, MARGIN_ROWS = 1000, 24
PAPER_LEVEL = 160
_SQUEEZE = 4
# The folds are sought at these rises from one end of the outline to the other, in rows.
_RISES = np.arange(-40.0, 41)
_BANDS, _BLOCKS = 32, 8
# In perspective one end of a spine looks thicker than the other, by up to this share.
_MAX_WIDENING = 0.16
_MAX_LENGTHENINGS = 3


def cut(image: Pixels, outline: Floats, stretch: float = 1) -> tuple[Pixels, Floats]:
    """The strip, with its paper at `PAPER_LEVEL`, and the homography from it to the frame."""
    length_px, thickness_px = sides_px(outline)
    rows = 2 * max(round(stretch * ROWS_PER_LENGTH * thickness_px / length_px / 2), 2)
    inner = MARGIN_COLUMNS, MARGIN_ROWS, COLUMNS - MARGIN_COLUMNS, MARGIN_ROWS + rows
    to_frame = onto(inner, outline)
    shrink = 1 / max(int(length_px / ROWS_PER_LENGTH + 0.4), 1)
    wide = warped(
        resized(image, shrink),
        np.diag([shrink, shrink, 1]) @ to_frame @ np.diag([1 / _SQUEEZE, 1, 1]),
        (COLUMNS * _SQUEEZE, rows + 2 * MARGIN_ROWS),
    )
    size = COLUMNS, len(wide)
    strip = cv2.resize(wide.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    paper = float(np.median(strip[inner[1] : inner[3], inner[0] : inner[2] : 4]))
    return np.asarray(cv2.convertScaleAbs(strip, alpha=PAPER_LEVEL / max(paper, 1))), to_frame


def straightened(image: Pixels, outline: Floats) -> Floats:
    """The outline with its long sides turned until they run as the folds do.

    It is first made a parallelogram, since a rail beside the book can pull one side far off.
    """
    sides = outline[[3, 2]] - outline[:2]
    outline = outline + np.outer([1, -1, 1, -1], sides[0] - sides[1]) / 4
    strip, to_frame = cut(image, outline)
    rows = len(strip) - 2 * MARGIN_ROWS
    blocks = _sharpness(strip)
    depths = (np.arange(_BLOCKS) + 0.5) / _BLOCKS - 0.5
    widest = 3 + _MAX_WIDENING * rows
    rise, widening = 0.0, 0.0
    coarse = _RISES, np.arange(-(widest // 2), widest // 2 + 1) * 2
    for rises, widenings in (coarse, (np.linspace(-1, 1, 9), np.linspace(-2, 2, 17))):
        middle, spread = np.meshgrid(rise + rises, widening + widenings)
        score = np.zeros_like(middle)
        for depth, block in zip(depths, blocks, strict=True):
            score += np.interp(middle + spread * depth, _RISES, block)
        score /= 1 + (middle / 100) ** 2 + (spread / (3 * widest)) ** 2
        rise, widening = middle.flat[score.argmax()], spread.flat[score.argmax()]
    top, bottom = rise / 2 - widening / 4, rise / 2 + widening / 4
    turned = np.array([[0, -top], [0, top], [0, bottom], [0, -bottom]])
    return moved(to_frame, moved(np.linalg.inv(to_frame), outline) + turned)


def lengthened(image: Pixels, outline: Floats) -> Floats:
    """A straight outline, with each end moved out as far as pale paper has the same creases."""
    for _ in range(_MAX_LENGTHENINGS):
        before, outline = outline, _lengthened_by_half(image, outline)
        if sides_px(outline)[0] < 1.4 * sides_px(before)[0]:
            break
    return outline


def _lengthened_by_half(image: Pixels, outline: Floats) -> Floats:
    length_px, thickness_px = sides_px(outline)
    rows = max(round(thickness_px * min(ROWS_PER_LENGTH / length_px, 1)), 8)
    band_px, beyond = 12, _BANDS // 2
    to_frame = onto((beyond * band_px, 0, (beyond + _BANDS) * band_px, rows), outline)
    wide = warped(image, to_frame, (2 * _BANDS * band_px, rows))
    creases = _creases(wide, 2 * _BANDS)[3:-3]
    likeness = np.median(creases[:, beyond:-beyond], axis=1) @ creases
    brightness = wide.reshape(rows, -1, band_px).mean(axis=(0, 2))
    likeness *= brightness > 0.55 * np.median(brightness[beyond:-beyond])
    usual = np.median(likeness[beyond:-beyond])
    # Beyond the frame, its last pixels are drawn out into streaks that look like creases.
    along = (np.arange(2 * _BANDS) + 0.5) * band_px
    middles = moved(to_frame, np.column_stack([along, np.full_like(along, rows / 2)]))
    likeness *= ((middles > 0) & (middles < image.shape[::-1])).all(axis=1)
    left, right = (
        np.cumsum(np.concatenate([[0], side.clip(0, usual) - 0.4 * usual])).argmax()
        for side in (likeness[:beyond][::-1], likeness[-beyond:])
    )
    x = np.array([beyond - left, beyond + _BANDS + right])[[0, 1, 1, 0]] * band_px
    return moved(to_frame, np.column_stack([x, [0.0, 0, rows, rows]]))


def _creases(picture: Pixels, bands: int) -> Floats:
    """The steps in brightness from row to row, in each band. Strong ones count little more."""
    means = cv2.resize(
        picture.astype(np.float32), (bands, len(picture)), None, 0, 0, cv2.INTER_AREA
    )
    steps = cv2.Sobel(cv2.GaussianBlur(means, (1, 5), 0.8), cv2.CV_32F, 0, 1, ksize=1)
    middle = steps[len(steps) // 3 : -len(steps) // 3, bands // 4 : -bands // 4]
    return np.asarray(np.tanh(steps / (2 * np.median(np.abs(middle)) + 0.5)))


def _sharpness(strip: Pixels) -> list[Floats]:
    """For each block of rows, how well its creases add up along each of `_RISES`.

    Summed along the right slope, faint creases stand out of any noise. Each counts about the
    same, however strong, so that a bright rail cannot outvote them.
    """
    creases = _creases(strip[:, MARGIN_COLUMNS:-MARGIN_COLUMNS], _BANDS)
    size = 64 * -(-len(strip) // 64)
    sums = (_shifts(size) @ np.fft.rfft(creases, size, axis=0)[..., None])[..., 0]
    energy = np.fft.irfft(sums, size, axis=0)[MARGIN_ROWS - 3 : len(strip) - MARGIN_ROWS + 3] ** 2
    return [block.sum(axis=0) for block in np.array_split(energy, _BLOCKS)]


@lru_cache(maxsize=8)
def _shifts(size: int) -> NDArray[np.complex64]:
    """By frequency, rise and band. Shifting by phase blurs no rise more than another."""
    rows = np.outer(_RISES, (np.arange(_BANDS) + 0.5) / _BANDS - 0.5)
    return np.asarray(
        np.exp(2j * np.pi * np.fft.rfftfreq(size)[:, None, None] * rows), np.complex64
    )
