"""Whether a frame shows enough to be judged. A blind camera must not look like an empty table."""

import cv2
import numpy as np

from linewatch.boxes import Pixels
from linewatch.errors import UnreadableError
from linewatch.pixels import grey, resized, working_scale
from linewatch.station.settings import Preprocess

# All in grey levels, of 4 x 4 blocks, so that noise and hot pixels don't count.
_BLACK_UP_TO = 28
_NEARLY_BLACK_MEDIAN, _NEARLY_BLACK_UP_TO = 10, 70
_VEILED_FROM = 205
_CLIPPED_FROM = 250
_SILHOUETTE_UP_TO = 100
_MAX_CLIPPED_SHARE = 0.3

# Fainter shapes than this may be the table's own mottling, unless the frame lacks even noise.
_SHAPES_FROM, _SHAPES_WITHOUT_NOISE_FROM = 11.0, 2.5
_NOISE_FROM = 0.3

_DIAGONAL = np.array([[2, 1, 0], [1, 0, -1], [0, -1, -2]], np.float32) * 1.2
_STRAIGHT = np.array([[1, 0, -1], [2, 0, -2], [1, 0, -1]], np.float32)


def check_readable(image: Pixels, settings: Preprocess) -> None:
    """Raise `UnreadableError` for a black, washed-out or badly blurred frame."""
    half = resized(grey(image), working_scale(image) / 2)
    blocks = resized(half, 0.5)
    _check_exposure(blocks, backlit=settings.backlit)
    measured = sharpness(half, blocks)
    if measured is not None and measured < settings.min_sharpness:
        detail = f"sharpness is {measured:.2f}, under the limit of {settings.min_sharpness:g}"
        raise UnreadableError("blurred", detail)


def _check_exposure(blocks: Pixels, *, backlit: bool) -> None:
    counts = cv2.calcHist([blocks], [0], None, [256], [0, 256]).ravel()
    darkest, brightest = np.flatnonzero(counts)[[0, -1]]
    shares = np.cumsum(counts) / blocks.size
    nearly_black = shares[_NEARLY_BLACK_MEDIAN] > 0.5 and brightest <= _NEARLY_BLACK_UP_TO
    if brightest <= _BLACK_UP_TO or nearly_black:
        raise UnreadableError("black", f"the brightest spot is at {brightest} of 255")
    if darkest >= _VEILED_FROM:
        raise UnreadableError("washed out", f"the darkest spot is at {darkest} of 255")
    unclipped = shares[_CLIPPED_FROM - 1]
    has_silhouettes = backlit and shares[_SILHOUETTE_UP_TO] > 0.1 * unclipped
    if 1 - unclipped > _MAX_CLIPPED_SHARE and not has_silhouettes:
        raise UnreadableError("washed out", f"{1 - unclipped:.0%} of the frame is pure white")


def sharpness(half: Pixels, blocks: Pixels) -> float | None:
    """The steepest edge as a share of the strongest shape, or None if the frame shows no shapes.

    Peaks are compared, not means, so one part on a bare table measures like a heap. The edge is
    that of the softest of four directions, which catches motion blur.
    """
    coarse = blocks.astype(np.float32)
    surround = cv2.blur(coarse, (13, 13))
    shapes = cv2.norm(cv2.blur(coarse, (2, 2)), surround, cv2.NORM_INF)
    noise = cv2.norm(half[::8, 1:], half[::8, :-1], cv2.NORM_L1) / half[::8].size
    if shapes < (_SHAPES_FROM if noise > _NOISE_FROM else _SHAPES_WITHOUT_NOISE_FROM):
        return None
    kernels = _STRAIGHT, _STRAIGHT.T, _DIAGONAL, _DIAGONAL[::-1]
    edge = min(cv2.norm(cv2.filter2D(half, cv2.CV_16S, kernel), cv2.NORM_INF) for kernel in kernels)
    return edge / 8 / shapes
