"""A spine, cut out of its frame and laid straight."""

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch.pixels import resized
from linewatch.spine_plane import moved, onto, sides_px, warped

# The reader's strip is squeezed along the spine, where little changes, and not across it.
COLUMNS, MARGIN_COLUMNS, CELL_COLUMNS = 256, 16, 4
ROWS_PER_LENGTH, MARGIN_ROWS = 1000, 24
PAPER_LEVEL = 160
_SQUEEZE = 4
# The folds are sought at these rises from one end of the outline to the other, in rows.
_RISES = np.arange(-14, 15)
_BANDS, _BLOCKS = 32, 8


def cut(image: Pixels, outline: Floats) -> tuple[Pixels, Floats]:
    """The strip, with its paper at `PAPER_LEVEL`, and the homography from it to the frame."""
    length_px, thickness_px = sides_px(outline)
    rows = 2 * max(round(ROWS_PER_LENGTH * thickness_px / length_px / 2), 2)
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

    Summed along the right slope, faint creases stand out of any noise. Each counts about the
    same, however strong, so that a bright rail beside the book cannot outvote them.
    """
    strip, to_frame = cut(image, outline)
    rows = len(strip) - 2 * MARGIN_ROWS
    spine = strip[:, MARGIN_COLUMNS:-MARGIN_COLUMNS].astype(np.float32)
    bands = cv2.resize(spine, (_BANDS, len(strip)), interpolation=cv2.INTER_AREA)
    slopes = cv2.Sobel(cv2.GaussianBlur(bands, (1, 5), 0.8), cv2.CV_32F, 0, 1, ksize=1)
    slopes = np.tanh(slopes / (2 * np.median(np.abs(slopes[MARGIN_ROWS:-MARGIN_ROWS])) + 1))
    # Shifting by phase blurs no rise more than another, as interpolation would.
    shifts = _RISES[:, None] * ((np.arange(_BANDS) + 0.5) / _BANDS - 0.5)
    size = cv2.getOptimalDFTSize(len(strip))
    unit = np.exp(2j * np.pi / size * shifts).astype(np.complex64)
    phases = np.cumprod(np.broadcast_to(unit, (size // 2, *unit.shape)), axis=0)
    spectrum = np.fft.rfft(slopes, size, axis=0)
    spectrum[0] = 0
    sums = np.pad((phases @ spectrum[1:, :, None])[..., 0], ((1, 0), (0, 0)))
    energy = np.fft.irfft(sums, size, axis=0)[MARGIN_ROWS - 3 : MARGIN_ROWS + rows + 3] ** 2
    blocks = [block.sum(axis=0) for block in np.array_split(energy, _BLOCKS)]

    fine = np.arange(_RISES[0], _RISES[-1] + 0.1, 0.5)
    top, bottom = np.meshgrid(fine, fine)
    depths = (np.arange(_BLOCKS) + 0.5) / _BLOCKS
    score = np.zeros_like(top)
    for depth, block in zip(depths, blocks, strict=True):
        score += np.interp(top + (bottom - top) * depth, _RISES, block)
    score /= 1 + ((top + bottom) / 80) ** 2 + ((top - bottom) / (20 + rows / 5)) ** 2
    rise, fall = top.flat[score.argmax()] / 2, bottom.flat[score.argmax()] / 2
    turned = np.array([[0, -rise], [0, rise], [0, fall], [0, -fall]])
    return moved(to_frame, moved(np.linalg.inv(to_frame), outline) + turned)
