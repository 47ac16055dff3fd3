"""Where the spines of a frame are, to within a few pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from linewatch.boxes import Floats, Mask, Pixels, direction
from linewatch.detect.backend import Backend
from linewatch.detect.books.models import answers
from linewatch.pixels import resized

SIDE_PX, MULTIPLE_PX, MASK_STRIDE_PX = 320, 16, 2
# In the mask's cells.
_MIN_LENGTH, _MIN_THICKNESS, _MAX_CONTACT = 25, 1.5, 5


@dataclass(frozen=True)
class Sighting:
    """It is `cut` if it seems to go on beyond the frame."""

    outline: Floats
    confidence: float
    cut: bool


def levelled(small: Pixels) -> Pixels:
    """The same brightness, lit or unlit."""
    brightest = float(np.percentile(small[::2, ::2], 99))
    return np.asarray(cv2.convertScaleAbs(small, alpha=200 / max(brightest, 8)))


def sight(locator: Backend, image: Pixels, side_px: int = SIDE_PX) -> list[Sighting]:
    """The largest spine, and any others that are at least a third of its size."""
    scale = side_px / max(image.shape)
    small = levelled(resized(image, scale))
    height, width = (side // MASK_STRIDE_PX for side in small.shape)
    if min(height, width) < _MIN_THICKNESS:
        return []
    padded = np.pad(small, [(0, -side % MULTIPLE_PX) for side in small.shape], mode="edge")
    logits = answers(locator, padded[None], "cover")[0][0, 0, :height, :width]
    cover = _mended(expit(logits), resized(small, 1 / MASK_STRIDE_PX)[:height, :width])
    _, parts, stats, _ = cv2.connectedComponentsWithStats((cover > 0.5).astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    sightings = []
    for index in np.flatnonzero(areas >= max(areas.max(initial=0) / 3, _MIN_LENGTH)):
        part = parts == index + 1
        if (outline := outline_of(cover, part)) is not None:
            contact = max(side.sum() for side in (part[0], part[-1], part[:, 0], part[:, -1]))
            outline *= MASK_STRIDE_PX / scale
            sightings.append(Sighting(outline, float(cover[part].mean()), contact > _MAX_CONTACT))
    return sightings


def _mended(cover: Floats, picture: Pixels) -> Floats:
    """A thin spine looks like a rail where it has no marks, and may come out in pieces.

    Pieces in line with the largest are joined to it, unless the belt shows between them.
    """
    count, parts, stats, centres = cv2.connectedComponentsWithStats((cover > 0.5).astype(np.uint8))
    if count < 3:
        return cover
    largest = 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
    centre, length, thickness, axes = _rectangle(parts == largest)
    paper, brightest = np.median(picture[parts == largest]), cv2.dilate(picture, np.ones((3, 3)))
    joined = np.zeros_like(picture)
    for index in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] > thickness**2 / 2) + 1:
        along, across = np.abs(axes @ (centres[index] - centre))
        x, y = np.linspace(centre, centres[index], 100).round().astype(int).T
        in_line = length / 2 < along and across < thickness / 2 + along / 20
        if (
            in_line
            and brightest[y.clip(0, len(cover) - 1), x.clip(0, cover.shape[1] - 1)].min()
            > 0.6 * paper
        ):
            cv2.line(joined, (x[0], y[0]), (x[-1], y[-1]), 1, max(int(thickness) - 1, 1))
    return np.maximum(cover, joined)


def _rectangle(part: Mask) -> tuple[Floats, float, float, Floats]:
    """The centre, length, thickness and two axes of the smallest rectangle round a part."""
    centre, (length, thickness), degrees = cv2.minAreaRect(
        np.argwhere(part)[:, ::-1].astype(np.float32)
    )
    if thickness > length:
        length, thickness, degrees = thickness, length, degrees + 90
    return np.array(centre), length, thickness, direction(np.radians([degrees, degrees + 90]))


def line_through(x: Floats, y: Floats) -> tuple[float, float]:
    """Slope and intercept, from medians, so that a fifth of the points may lie anywhere."""
    half = len(x) // 2
    slope = float(np.median((y[-half:] - y[:half]) / (x[-half:] - x[:half]))) if half else 0.0
    return slope, float(np.median(y - slope * x))


def outline_of(cover: Floats, part: Mask) -> Floats | None:
    """The smallest rectangle round a part, with its long sides moved onto the part's own."""
    centre, length, thickness, axes = _rectangle(part)
    if length < _MIN_LENGTH:
        return None
    along = np.arange(-(length // 2) - 3, length // 2 + 4)
    across = np.arange(-(thickness // 2) - 3, thickness // 2 + 4)
    grid = (centre + along[:, None] * axes[0] + across[:, None, None] * axes[1]).astype(np.float32)
    own = (cover * cv2.dilate(part.astype(np.uint8), np.ones((3, 3)))).astype(np.float32)
    level = np.asarray(cv2.remap(own, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR))
    depth = level.sum(axis=0)
    if np.median(depth) < _MIN_THICKNESS:
        return None
    full = depth > np.median(depth) / 2
    middle = (across @ level)[full] / depth[full]
    ends = along[full][[0, -1]] + [-0.5, 0.5]
    top, bottom = (
        np.polyval(line_through(along[full], middle + side * depth[full] / 2), ends)
        for side in (-1, 1)
    )
    if (bottom - top).min() < _MIN_THICKNESS / 2:
        return None
    flat = np.column_stack([[*ends, *ends[::-1]], [*top, *bottom[::-1]]])
    return np.asarray(flat @ axes + centre + 0.5)
