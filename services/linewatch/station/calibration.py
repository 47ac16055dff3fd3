"""A calibration: from a camera's pixels to millimetres on the plane of the parts."""

from typing import Annotated, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from linewatch.boxes import Floats, direction
from linewatch.station.section import Number, Section

Side = Annotated[int, Field(ge=16, le=100_000)]
Row = tuple[Number, Number, Number]
_UNTIL_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-5)


def camera_matrix(frame_px: tuple[int, int], centre_px: Floats) -> Floats:
    """A plane does not show the focal length, so half the frame's diagonal stands in for it."""
    radius_px = np.hypot(*frame_px) / 2
    return np.array([[radius_px, 0, centre_px[0]], [0, radius_px, centre_px[1]], [0, 0, 1]])


def undistorted(points_px: Floats, camera: Floats, distortion: Floats) -> Floats:
    points = cv2.undistortImagePoints(points_px[:, None], camera, distortion, None, _UNTIL_SETTLED)
    return np.asarray(points, float).reshape(-1, 2)


def projected(homography: Floats, points: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(float), homography)[0], float)


class Calibration(Section):
    frame_px: tuple[Side, Side]
    """The frames' width and height. A frame of another size is unreadable."""
    centre_px: tuple[Number, Number] = (0, 0)
    """The centre of the lens's distortion."""
    distortion: tuple[Number, Number, Number, Number, Number] = (0, 0, 0, 0, 0)
    """OpenCV's k1, k2, p1, p2 and k3, for a focal length of half the frame's diagonal."""
    to_mm: tuple[Row, Row, Row]
    """The homography from undistorted pixels to millimetres."""

    def plane_mm(self, points_px: Floats) -> Floats:
        """Where points of the frame lie on the plane."""
        if not len(points_px):
            return points_px
        if any(self.distortion):
            camera = camera_matrix(self.frame_px, np.array(self.centre_px))
            points_px = undistorted(points_px.astype(float), camera, np.array(self.distortion))
        return projected(np.array(self.to_mm), points_px)

    def mm_per_px(self, boxes: Floats) -> Floats:
        """Along each box, from end to end.

        >>> halves = Calibration(frame_px=(640, 480), to_mm=((0.5, 0, 0), (0, 2, 0), (0, 0, 1)))
        >>> boxes = np.array([[50, 50, 30, 8, 0], [50, 50, 30, 8, np.pi / 2]])
        >>> halves.mm_per_px(boxes).round(3).tolist()
        [0.5, 2.0]
        """
        lengths_px = np.maximum(boxes[:, 2], 1)
        half = direction(boxes[:, 4]) * lengths_px[:, None] / 2
        span = self.plane_mm(boxes[:, :2] + half) - self.plane_mm(boxes[:, :2] - half)
        return np.asarray(np.hypot(*span.T) / lengths_px)

    @property
    def central_mm_per_px(self) -> float:
        x, y = np.array(self.frame_px) / 2
        return float(self.mm_per_px(np.array([[x, y, 8, 8, 0], [x, y, 8, 8, np.pi / 2]])).mean())

    @model_validator(mode="after")
    def _check_homography(self) -> Self:
        """A length that is NaN or 0 is over no limit, so the scale must hold in all the frame."""
        places = np.mgrid[:5, :5].reshape(2, -1).T / 4 * self.frame_px
        boxes = np.array([[x, y, 8, 8, angle] for x, y in places for angle in (0, np.pi / 2)])
        with np.errstate(all="ignore"):
            scales = self.mm_per_px(boxes)
            if not np.linalg.det(self.to_mm) or not np.all((scales > 1e-9) & (scales < 1e12)):
                raise ValueError("to_mm gives no scale. Run linewatch calibrate again")
        return self
