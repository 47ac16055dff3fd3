"""The lens and the plane that explain a board's corners.

Points are worked in OpenCV's normalised coordinates: the frame's corners are 1 from its middle.
The parameters are the lens's seven, the plane's homography, and a pose for each further view:
a turn and a shift on the plane, or for a board held elsewhere a homography of its own.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares

from linewatch.boxes import Floats
from linewatch.calibrating.corners import View
from linewatch.station.calibration import Calibration, camera_matrix, projected

_LENS, _PLANE = 7, 8
_SHARED, _K3 = _LENS + _PLANE, _LENS - 1
# Smaller errors are no longer independent from corner to corner.
_LEAST_NOISE_PX = 0.02


@dataclass(frozen=True)
class Fit:
    """`others` differ from `best` by one deviation, in each of the independent ways."""

    best: Calibration
    others: list[Calibration]
    misses_px: list[Floats]


def distorted(points: Floats, distortion: Floats) -> Floats:
    k1, k2, p1, p2, k3 = distortion
    (x, y), r2 = points.T, (points**2).sum(axis=1)
    radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (p1 * y + p2 * x)
    return np.asarray(points * radial[:, None] + np.outer(r2, [p2, p1]))


def _spreads(k1: float) -> Floats:
    """How large each of a lens's parameters may be. It decides where the board is not in view.

    The centre is off by a few percent, and a lens that distorts little has small higher terms.
    """
    return np.array([0.04, 0.04, 0.3, 0.01 + k1**2, 0.001, 0.001, 0.0005 + 1.5 * abs(k1) ** 3])


def _homography(values: Floats) -> Floats:
    if len(values) == _PLANE:
        return np.append(values, 1).reshape(3, 3)
    angle, x, y = values
    return np.array(
        [[np.cos(angle), -np.sin(angle), x], [np.sin(angle), np.cos(angle), y], [0, 0, 1]]
    )


def fit(flat: list[View], held: list[View], frame_px: tuple[int, int], square_mm: float) -> Fit:
    """The boards of `flat` lie on the plane of the parts. Those of `held` show only the lens."""
    views, middle, radius_px = flat + held, np.array(frame_px) / 2, np.hypot(*frame_px) / 2
    seen = [(view.corners_px - middle) / radius_px for view in views]
    places = [view.places - view.places.mean(axis=0) for view in views]
    starts = _starts(places, seen, len(flat))
    ends = np.cumsum([len(start) for start in starts])[:-1]

    def misses_px(values: Floats) -> list[Floats]:
        lens, plane, *poses = np.split(values, ends)
        maps = [_homography(pose) for pose in (plane, *poses)]
        maps[1 : len(flat)] = [maps[0] @ pose for pose in maps[1 : len(flat)]]
        return [
            (distorted(projected(matrix, place) - lens[:2], lens[2:]) + lens[:2] - at) * radius_px
            for matrix, place, at in zip(maps, places, seen, strict=True)
        ]

    def residuals(values: Floats, noise_px: float, spreads: Floats) -> Floats:
        return np.append(np.concatenate(misses_px(values)) / noise_px, values[:_LENS] / spreads)

    values, noise_px, spreads = np.concatenate(starts), 0.5, _spreads(0.2)
    for loss in ("linear", "soft_l1"):
        solution = least_squares(
            residuals,
            values,
            loss=loss,
            f_scale=3,
            x_scale="jac",
            max_nfev=60,
            args=(noise_px, spreads),
        )
        values, spreads = solution.x, _spreads(solution.x[2])
        noise_px = max(
            1.5 * float(np.median(np.abs(np.concatenate(misses_px(values))))), _LEAST_NOISE_PX
        )

    def calibration(shared: Floats) -> Calibration:
        to_px = camera_matrix(frame_px, middle) @ _homography(shared[_LENS:])
        to_mm = np.diag([square_mm, square_mm, 1]) @ np.linalg.inv(to_px)
        return Calibration(
            frame_px=frame_px,
            centre_px=(middle + shared[:2] * radius_px).round(3).tolist(),
            distortion=shared[2:_LENS].round(9).tolist(),
            to_mm=[[float(f"{value:.9g}") for value in row] for row in to_mm / to_mm[2, 2]],  # type: ignore[arg-type]
        )

    slopes = np.asarray(solution.jac)
    covariance = np.linalg.inv(slopes.T @ slopes)
    # k3 swings the frame's corners most, so it stays 0 unless the board plainly shows it.
    if values[_K3] ** 2 < 9 * covariance[_K3, _K3]:
        values = values - covariance[_K3] * values[_K3] / covariance[_K3, _K3]
    steps = np.linalg.cholesky(covariance[:_SHARED, :_SHARED]).T
    others = [calibration(values[:_SHARED] + step) for step in steps]
    misses = [np.hypot(*each.T) for each in misses_px(values)]
    return Fit(calibration(values[:_SHARED]), others, misses)


def _starts(places: list[Floats], seen: list[Floats], flat: int) -> list[Floats]:
    """A lens without distortion, and each view's homography or place on the first's plane."""
    maps = [np.asarray(cv2.findHomography(*pair)[0]) for pair in zip(places, seen, strict=True)]
    starts = [np.zeros(_LENS), *((matrix / matrix[2, 2]).ravel()[:_PLANE] for matrix in maps)]
    for index in range(1, flat):
        centre, right = projected(np.linalg.inv(maps[0]) @ maps[index], np.array([[0, 0], [1, 0]]))
        starts[index + 1] = np.array([np.arctan2(*(right - centre)[::-1]), *centre])
    return starts
