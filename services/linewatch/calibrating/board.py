"""The calibration board, and the page that it is printed on."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from linewatch.errors import LinewatchError

# A ChArUco board: its markers name each corner, so it may be larger than the view.
SQUARES = (18, 12)
# At this size the page is A4, and the squares fit US Letter too.
SQUARE_MM = 14.0
_PAGE_SQUARES = (297 / SQUARE_MM, 210 / SQUARE_MM)
_SQUARE_DOTS = 280
_MARKER_SQUARES = 0.6


def charuco() -> cv2.aruco.CharucoBoard:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
    return cv2.aruco.CharucoBoard(SQUARES, 1, _MARKER_SQUARES, markers)


def page(square_mm: float) -> Image.Image:
    """The board on white, with its size written under it."""
    size = np.array(SQUARES) * _SQUARE_DOTS
    sheet = Image.new("1", np.round(np.array(_PAGE_SQUARES) * _SQUARE_DOTS).astype(int).tolist(), 1)
    left, top = ((sheet.size - size) // 2).tolist()
    sheet.paste(Image.fromarray(charuco().generateImage(size.tolist()) > 127), (left, top))
    across = f"{SQUARES[0]} squares must measure {SQUARES[0] * square_mm:g} mm"
    note = f"linewatch board 1. Print at 100%: {across}, for --square-mm {square_mm:g}"
    place, font = (left, top + size[1] + 0.5 * _SQUARE_DOTS), ImageFont.load_default(70)
    ImageDraw.Draw(sheet).text(place, note, 0, font)
    return sheet


def write_board(path: Path, square_mm: float, *, overwrite: bool) -> None:
    """The file states its resolution, so it prints at true size."""
    if path.suffix.lower() not in {".pdf", ".png"}:
        raise LinewatchError(f"The board's file must end in .pdf or .png, unlike {path}.")
    if path.exists() and not overwrite:
        raise LinewatchError(f"{path} exists. Choose another name, or add --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)
    page(square_mm).save(path, dpi=(_SQUARE_DOTS / square_mm * 25.4,) * 2)
