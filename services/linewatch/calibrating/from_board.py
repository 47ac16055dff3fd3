"""A calibration from photos of a board, unless it would be a poor one."""

import numpy as np

from linewatch.boxes import Floats
from linewatch.calibrating.corners import View
from linewatch.calibrating.fitting import Fit, distorted, fit
from linewatch.errors import LinewatchError
from linewatch.station.calibration import Calibration, camera_matrix, undistorted
from linewatch.station.settings import Region

MAX_ERROR = 0.005
# This share of the frame must be that good, and none of it worse than this. With a lower share,
# rendered cameras were out by over 1% in their corners: see tests/benchmarks/calibration.py.
_MIN_SHARE, _WORST_ERROR = 0.9, 0.03
# Rendered corners are missed by 0.03 px. These leave room for a real print and a real lens.
_MAX_MISS_PX, _MAX_MISS_SQUARES = 0.4, 0.006
# A board that lies on the plane is missed by no more than this share of its radius.
_MAX_PLANE_MISS = 0.002


def from_board(
    flat: list[View],
    held: list[View],
    frame_px: tuple[int, int],
    square_mm: float,
    region: Region | None,
) -> tuple[Calibration, str]:
    """The calibration, and a sentence on how good it is."""
    found = free = fit(flat[:1], flat[1:] + held, frame_px, square_mm)
    for view, misses in zip(flat + held, free.misses_px, strict=True):
        square_px = _radius(view.corners_px) / _radius(view.places)
        if (miss := _usual(misses)) > (limit := max(_MAX_MISS_PX, _MAX_MISS_SQUARES * square_px)):
            raise LinewatchError(
                f"The corners in {view.source} are {miss:.2f} px from those of a flat board, and "
                f"the limit is {limit:.2f}. Is it bent, or blurred? Glue it to a flat plate."
            )
    if len(flat) > 1:
        found = fit(flat, held, frame_px, square_mm)
        _check_one_plane(flat, found, free)
    errors = _errors(
        found, region or Region(x_px=0, y_px=0, width_px=frame_px[0], height_px=frame_px[1])
    )
    share, area = np.mean(errors <= MAX_ERROR), "region" if region else "frame"
    within = f"within {MAX_ERROR:.1%} in {np.floor(100 * share):.0f}% of the {area}"
    if share < _MIN_SHARE or errors.max() > _WORST_ERROR:
        raise LinewatchError(
            f"The board covers too little: lengths would be {within}, and worse at its rim. "
            "Add photos with the board in each corner, or print a larger one. "
            "If parts lie only where the board did, set preprocess.region."
        )
    misses = np.concatenate(found.misses_px)
    return found.best, (
        f"{len(misses):,} corners fit to {_usual(misses):.2f} px. "
        f"Lengths should be {within}, and {errors.max():.2%} at worst."
    )


def _usual(misses: Floats) -> float:
    """Their root mean square, but for the few that a speck or a glint may have caused."""
    return _rms(misses[misses <= np.quantile(misses, 0.95)])


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _radius(points: Floats) -> float:
    return _rms(np.hypot(*(points - points.mean(axis=0)).T))


def _check_one_plane(flat: list[View], found: Fit, free: Fit) -> None:
    excesses = [
        _usual(bound) / max(1.5 * _usual(alone), _MAX_PLANE_MISS * _radius(view.corners_px))
        for view, bound, alone in zip(flat, found.misses_px, free.misses_px, strict=False)
    ]
    if max(excesses) > 1:
        worst = flat[int(np.argmax(excesses))].source
        raise LinewatchError(
            f"The boards do not lie in one plane, least of all in {worst}. "
            "Lay the board where the parts lie, and keep the camera still. "
            "Give photos of a board that is held or tilted with --lens."
        )


def _errors(found: Fit, area: Region) -> Floats:
    """Two deviations of the scale, in the worse direction, at points all over the area."""
    shares = np.stack(np.meshgrid(*[np.linspace(0.025, 0.975, 20)] * 2), axis=-1).reshape(-1, 2)
    points = shares * (area.width_px, area.height_px) + (area.x_px, area.y_px)
    boxes = np.array([[x, y, 4, 4, turn * np.pi / 4] for x, y in points for turn in range(4)])
    scales = found.best.mm_per_px(boxes)
    changes = np.array([other.mm_per_px(boxes) / scales - 1 for other in found.others])
    errors = 2 * np.linalg.norm(changes, axis=0).reshape(-1, 4).max(axis=1)
    return np.where(_undistorts(found.best, points) & np.isfinite(errors), errors, np.inf)


def _undistorts(calibration: Calibration, points_px: Floats) -> Floats:
    """Far from the board, a lens's polynomial can turn back on itself."""
    centre, distortion = np.array(calibration.centre_px), np.array(calibration.distortion)
    camera = camera_matrix(calibration.frame_px, centre)
    straight = (undistorted(points_px, camera, distortion) - centre) / camera[0, 0]
    again = distorted(straight, distortion) * camera[0, 0] + centre
    return np.asarray(np.hypot(*(again - points_px).T) < 0.01)
