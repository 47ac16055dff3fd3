"""Whether a frame shows enough to be judged. A blind camera must not look like an empty table."""

from itertools import pairwise

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch.errors import UnreadableError
from linewatch.pixels import grey, resized, working_scale
from linewatch.station.settings import Preprocess

# All in grey levels, of 4 x 4 blocks, so that noise and hot pixels don't count.
_BLACK_UP_TO = 28
_NEARLY_BLACK_MEDIAN, _NEARLY_BLACK_UP_TO = 10, 70
_UNLIT_BLACK_UP_TO = 16
_VEILED_FROM = 205
_CLIPPED_FROM = 250
_SILHOUETTE_UP_TO = 100

# Shapes are what a band-pass of about a part's size leaves, in grey levels. A table's mottling
# leaves some too, but faint and alike everywhere: on rendered tables its peak is under 9 medians.
_STRONG_SHAPES, _FAINT_SHAPES, _OUTSTANDING_MEDIANS = 9.0, 2.0, 9.5
# Measured on 24 rendered heaps blurred by 12 and 20 px, and 82 rendered bare tables.
_BLOB_SIGMA, _BLOB_LEVELS, _BLOB_SHARE, _MOTTLING_SLOPE, _GRAIN_NOISES = 6, 2, 0.05, 0.31, 0.7
# Every camera has noise. A frame with none was smoothed, and its faintest shapes count.
_NOISE_FROM, _SHAPES_WITHOUT_NOISE = 0.25, 0.5
# The steepest slope that rounding to whole levels makes, and that noise adds for each level of it.
_ROUNDING_SLOPE, _NOISE_SLOPE = 0.55, 1.3
# Edges are first sought this near the strongest shape, which is enough for a crisp frame.
_NEAR_PX = 96

_DIAGONAL = np.array([[2, 1, 0], [1, 0, -1], [0, -1, -2]], np.float32) * 1.2
_STRAIGHT = np.array([[1, 0, -1], [2, 0, -2], [1, 0, -1]], np.float32)


def check_readable(image: Pixels, settings: Preprocess) -> None:
    """Raise `UnreadableError` for a black, washed-out or badly blurred frame."""
    half, blocks = reduced(image)
    _check_exposure(blocks, settings)
    measured = sharpness(half, blocks, enough=settings.min_sharpness)
    if measured is not None and measured < settings.min_sharpness:
        shown = np.floor(measured * 100) / 100  # rounded up, it could equal its limit
        detail = f"sharpness is {shown:.2f}, under the limit of {settings.min_sharpness:g}"
        raise UnreadableError("blurred", detail)


def reduced(image: Pixels) -> tuple[Pixels, Pixels]:
    """The picture in grey at half its working size, and at a quarter."""
    half = resized(grey(image), working_scale(image) / 2)
    return half, resized(half, 0.5)


def white_share(blocks: Pixels) -> float:
    return int(np.count_nonzero(blocks >= _CLIPPED_FROM)) / blocks.size


def _check_exposure(blocks: Pixels, settings: Preprocess) -> None:
    backlit, unlit = settings.backlit, settings.unlit
    counts = cv2.calcHist([blocks], [0], None, [256], [0, 256]).ravel()
    darkest, brightest = np.flatnonzero(counts)[[0, -1]]
    shares = np.cumsum(counts) / blocks.size
    nearly_black = shares[_NEARLY_BLACK_MEDIAN] > 0.5 and brightest <= _NEARLY_BLACK_UP_TO
    if brightest <= _UNLIT_BLACK_UP_TO if unlit else brightest <= _BLACK_UP_TO or nearly_black:
        raise UnreadableError("black", f"the brightest spot is at {brightest} of 255")
    if darkest >= _VEILED_FROM:
        raise UnreadableError("washed out", f"the darkest spot is at {darkest} of 255")
    white = white_share(blocks)
    has_silhouettes = backlit and shares[_SILHOUETTE_UP_TO] > 0.1 * (1 - white)
    if white > settings.max_white_share and not has_silhouettes:
        raise UnreadableError("washed out", f"{white:.0%} of the frame is pure white")


def sharpness(half: Pixels, blocks: Pixels, enough: float = np.inf) -> float | None:
    """The steepest edge as a share of the strongest shape, or None if the frame shows no shapes.

    Peaks are compared, not means, so one part on a bare table measures like a heap. The edge is
    that of the softest of four directions, which catches motion blur. The search for it ends
    once the share is `enough`.
    """
    coarse = blocks.astype(np.float32)
    soft, softer = (
        np.asarray(cv2.GaussianBlur(coarse, (0, 0), sigma), np.float32) for sigma in (1.2, 2.6)
    )
    band = cv2.absdiff(soft, softer)
    _, shapes, _, (x, y) = cv2.minMaxLoc(band)
    noise = _noise(half)
    faintest = max(_FAINT_SHAPES, _OUTSTANDING_MEDIANS * float(np.median(band[::5, ::5])))
    least = min(faintest, _STRONG_SHAPES) if noise > _NOISE_FROM else _SHAPES_WITHOUT_NOISE
    if shapes < least and not _shows_blobs(coarse, soft, softer, noise):
        return None
    left, top = (max(2 * at - _NEAR_PX, 0) for at in (x, y))
    for part in half[top : top + 2 * _NEAR_PX, left : left + 2 * _NEAR_PX], half:
        slope = _softest_slope(part) - max(_ROUNDING_SLOPE, _NOISE_SLOPE * noise)
        # A third, so that a crisp frame measures about 0.5 and one blurred by 3 px about 0.25.
        if (share := max(slope, 0) / shapes / 3) >= enough:
            break
    return share


def _shows_blobs(coarse: Floats, soft: Floats, softer: Floats, noise: float) -> bool:
    """A heap blurred by 10 to 20 px is alike everywhere, as mottling is.

    But its blobs are deeper and smaller than most tables', and it has no grain.
    """
    ground = cv2.GaussianBlur(coarse, (0, 0), _BLOB_SIGMA)
    inside = np.s_[2 * _BLOB_SIGMA : -2 * _BLOB_SIGMA : 2, 2 * _BLOB_SIGMA : -2 * _BLOB_SIGMA : 2]
    grain, small, large = (
        np.abs(pair[0] - pair[1])[inside] for pair in pairwise([coarse, soft, softer, ground])
    )
    if not grain.size:
        return False
    depth, share, sharper = (
        np.quantile(band, 0.99) for band in (large, large / (ground[inside] + 1), small)
    )
    is_deep = depth > _BLOB_LEVELS and share > _BLOB_SHARE
    is_small = sharper > _MOTTLING_SLOPE * depth
    return bool(is_deep and is_small and np.median(grain) < _GRAIN_NOISES * noise)


def _softest_slope(image: Pixels) -> float:
    """In levels a pixel. The rim is left out, where a filter would see mirrored pixels."""
    kernels = _STRAIGHT, _STRAIGHT.T, _DIAGONAL, _DIAGONAL[::-1]
    slopes = (cv2.filter2D(image, cv2.CV_16S, kernel)[1:-1, 1:-1] for kernel in kernels)
    return min(cv2.norm(slope, cv2.NORM_INF) for slope in slopes) / 8


def _noise(image: Pixels) -> float:
    """Its deviation, from the differences within 2 x 2 squares, which smooth shapes don't have."""
    rows = image[:-1:16].astype(np.int16) - image[1::16]
    return float(np.minimum(np.abs(np.diff(rows)), 16).mean()) / 1.6
