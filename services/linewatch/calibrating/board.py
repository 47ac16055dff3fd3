"""The calibration board: printing it, and finding its corners in a photo."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial import KDTree

from linewatch.boxes import Floats, Pixels
from linewatch.errors import LinewatchError

# A ChArUco board: its markers name each corner, so it may be larger than the view.
SQUARES = (18, 12)
# At this size the page is A4, and the squares fit US Letter too.
SQUARE_MM = 14.0
_PAGE_SQUARES = (297 / SQUARE_MM, 210 / SQUARE_MM)
_SQUARE_DOTS = 280
_MARKER_SQUARES = 0.6
_MIN_CORNERS = 20
# Any wider, and the markers beside a corner would pull at it.
_SMOOTHING_SQUARES = 0.08


@dataclass(frozen=True)
class View:
    """The corners in one photo, and where each lies on the board, in squares."""

    source: str
    corners_px: Floats
    places: Floats


def _board() -> cv2.aruco.CharucoBoard:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
    return cv2.aruco.CharucoBoard(SQUARES, 1, _MARKER_SQUARES, markers)


def page(square_mm: float) -> Image.Image:
    """The board on white, with its size written under it."""
    size = np.array(SQUARES) * _SQUARE_DOTS
    sheet = Image.new("1", np.round(np.array(_PAGE_SQUARES) * _SQUARE_DOTS).astype(int).tolist(), 1)
    left, top = ((sheet.size - size) // 2).tolist()
    sheet.paste(Image.fromarray(_board().generateImage(size.tolist()) > 127), (left, top))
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


def find_board(source: str, image: Pixels) -> View:
    """Ours, or any plain chessboard that is wholly in view."""
    corners, places = _ours(image)
    if len(corners) < _MIN_CORNERS:
        corners, places = _chessboard(image)
    if len(corners) < _MIN_CORNERS or min(len(set(axis)) for axis in places.T) < 3:
        needs = f"It needs {_MIN_CORNERS} corners in 3 rows, in focus, and squares of 25 px or more"
        raise LinewatchError(f"No board is found in {source}. {needs}.")
    # OpenCV puts a pixel's centre at whole numbers, and we its corner.
    return View(source, _saddles(image, corners) + 0.5, places)


def _saddles(image: Pixels, corners: Floats) -> Floats:
    """Each corner moved to where the smoothed picture is level, which halves OpenCV's error."""
    square_px = KDTree(corners).query(corners, k=2)[0][:, 1]
    room_px = np.minimum(corners, np.array(image.shape[::-1]) - 1 - corners).min(axis=1)
    sigmas_px = np.maximum(np.minimum(_SMOOTHING_SQUARES * square_px, room_px / 4), 1)
    return np.array([_saddle(image, *pair) for pair in zip(corners, sigmas_px, strict=True)])


def _saddle(image: Pixels, corner: Floats, sigma_px: float) -> Floats:
    reach = int(np.ceil(4 * sigma_px))
    x, y = np.mgrid[-reach : reach + 1, -reach : reach + 1][::-1].reshape(2, -1)
    weights = np.exp(-(x**2 + y**2) / (4 * sigma_px**2))
    solver = np.linalg.pinv((np.stack([x, y, x * x, x * y, y * y, x**0]) * weights).T) * weights
    for _ in range(4):
        patch = cv2.getRectSubPix(image, (2 * reach + 1,) * 2, corner.tolist(), None, cv2.CV_32F)
        gx, gy, xx, xy, yy, _ = solver @ patch.ravel()
        corner = corner - np.clip(np.linalg.lstsq([[2 * xx, xy], [xy, 2 * yy]], [gx, gy])[0], -1, 1)
    return corner


def _ours(image: Pixels) -> tuple[Floats, Floats]:
    board, markers = _board(), cv2.aruco.DetectorParameters()
    # Thresholds for small and for large markers.
    markers.adaptiveThreshWinSizeMax = max(23, max(image.shape) // 40)
    markers.adaptiveThreshWinSizeStep = (markers.adaptiveThreshWinSizeMax - 3) // 3
    markers.minMarkerPerimeterRate = 0.015
    detector = cv2.aruco.CharucoDetector(board, detectorParams=markers)
    corners, ids, *_ = detector.detectBoard(image)
    if ids is None:
        return np.empty((0, 2)), np.empty((0, 2))
    places = np.asarray(board.getChessboardCorners(), float).reshape(-1, 3)[ids.ravel(), :2]
    return np.asarray(corners, float).reshape(-1, 2), places


def _chessboard(image: Pixels) -> tuple[Floats, Floats]:
    found, corners, grid = cv2.findChessboardCornersSBWithMeta(image, (3, 3), cv2.CALIB_CB_LARGER)
    if not found:
        return np.empty((0, 2)), np.empty((0, 2))
    points = np.asarray(corners, float).reshape(*grid.shape, 2)
    places = np.indices(grid.shape, float)[::-1].reshape(2, -1).T
    # The corners come in either order, and a board cannot be laid down mirrored.
    if np.linalg.det([points[0, -1] - points[0, 0], points[-1, 0] - points[0, 0]]) < 0:
        places[:, 0] *= -1
    return points.reshape(-1, 2), places
