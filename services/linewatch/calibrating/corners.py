"""Finding a board's corners in a photo."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from linewatch.boxes import Floats, Pixels
from linewatch.calibrating.board import charuco
from linewatch.errors import LinewatchError
from linewatch.pixels import resized

_MIN_CORNERS = 20
# Any wider, and the markers beside a corner would pull at it.
_SMOOTHING_SQUARES = 0.08
# One misread marker makes OpenCV drop the whole board, and at another size it is read anew.
_SIZES, _MAX_PIXELS = (1, 2, 0.6, 1.4), 25e6


@dataclass(frozen=True)
class View:
    """The corners in one photo, and where each lies on the board, in squares."""

    source: str
    corners_px: Floats
    places: Floats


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
    square_px = np.asarray(KDTree(corners).query(corners, k=2)[0])[:, 1]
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
    board, markers = charuco(), cv2.aruco.DetectorParameters()
    # Thresholds for small and for large markers.
    markers.adaptiveThreshWinSizeMax = max(23, max(image.shape) // 40)
    markers.adaptiveThreshWinSizeStep = (markers.adaptiveThreshWinSizeMax - 3) // 3
    markers.minMarkerPerimeterRate = 0.015
    detector = cv2.aruco.CharucoDetector(board, detectorParams=markers)
    places = np.asarray(board.getChessboardCorners(), float).reshape(-1, 3)[:, :2]
    for size in (size for size in _SIZES if size <= 1 or image.size * size**2 < _MAX_PIXELS):
        corners, ids, *_ = detector.detectBoard(resized(image, size))
        if ids is not None and len(ids) >= _MIN_CORNERS:
            points = (np.asarray(corners, float).reshape(-1, 2) + 0.5) / size - 0.5
            return points, places[ids.ravel().astype(np.intp)]
    return np.empty((0, 2)), np.empty((0, 2))


def _chessboard(image: Pixels) -> tuple[Floats, Floats]:
    found, corners, grid = cv2.findChessboardCornersSBWithMeta(image, (3, 3), cv2.CALIB_CB_LARGER)
    if not found or not _is_chequered(
        image, points := corners.reshape(*grid.shape, 2).astype(float)
    ):
        return np.empty((0, 2)), np.empty((0, 2))
    places = np.indices(grid.shape, float)[::-1].reshape(2, -1).T
    # The corners come in either order, and a board cannot be laid down mirrored.
    if np.linalg.det([points[0, -1] - points[0, 0], points[-1, 0] - points[0, 0]]) < 0:
        places[:, 0] *= -1
    return points.reshape(-1, 2), places


def _is_chequered(image: Pixels, points: Floats) -> bool:
    """OpenCV may give every second corner, which would double each length and fit as well."""
    rows, columns = np.indices((points.shape[0] - 1, points.shape[1] - 1))
    inside = np.array([[down, right] for down in (0.2, 0.5, 0.8) for right in (0.2, 0.5, 0.8)])
    places = np.stack([rows, columns])[..., None] + inside.T[:, None, None]
    x, y = (map_coordinates(points[..., axis], places, order=1) for axis in (0, 1))
    levels = map_coordinates(image, [y, x], float, order=1)
    steps = np.diff(levels, axis=1) * (-1.0) ** (rows + columns)[:, 1:, None]
    return bool(np.mean(steps * np.sign(steps.mean()) > 0.3 * np.abs(steps).mean()) > 0.9)
