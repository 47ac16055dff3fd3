"""A tilted camera with a distorting lens, in OpenCV's own 3-D model, and what it sees."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from linewatch.calibrating import board

SHEET = np.array(board.page(board.SQUARE_MM), np.uint8) * 200 + 25
SHEET_DOTS_A_MM = 20
_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-4)


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int] = (1280, 960)
    focal_px: float = 1300
    distortion: tuple = (-0.25, 0.08, 0.001, -0.0007, 0)
    tilt_degrees: tuple = (22, -9, 4)
    distance_mm: float = 330
    off_centre_px: tuple = (14, -9)

    @property
    def matrix(self):
        x, y = np.array(self.size) / 2 + self.off_centre_px
        return np.array([[self.focal_px, 0, x], [0, self.focal_px, y], [0, 0, 1]])

    def plane_mm(self, points_px):
        """Where each pixel's ray meets the belt."""
        straight = cv2.undistortImagePoints(
            np.reshape(points_px, (-1, 1, 2)).astype(float),
            self.matrix,
            np.array(self.distortion),
            None,
            _SETTLED,
        ).reshape(-1, 2)
        turn = Rotation.from_euler("xyz", self.tilt_degrees, degrees=True).as_matrix()
        to_px = self.matrix @ np.column_stack([turn[:, :2], [0, 0, self.distance_mm]])
        return cv2.perspectiveTransform(straight[None], np.linalg.inv(to_px))[0]

    def photo(
        self, sheet=SHEET, dots_a_mm=SHEET_DOTS_A_MM, pose=(0, 0, 0), ripple_mm=0, blur_px=0.8
    ):
        """Of a sheet whose middle lies at x and y in mm, turned by an angle."""
        width, height = self.size
        # Rays are traced for every eighth pixel: between them the map is all but linear.
        coarse = np.mgrid[-4 : height + 8 : 8, -4 : width + 8 : 8][::-1].transpose(1, 2, 0)
        mm = self.plane_mm(coarse).reshape(coarse.shape) - pose[:2]
        mm = mm @ Rotation.from_euler("z", pose[2]).as_matrix()[:2, :2]
        mm += ripple_mm * np.sin(mm / 15)
        shrink = min(2.5 * self.focal_px / self.distance_mm / dots_a_mm, 1)
        small = cv2.resize(sheet, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        dots = (mm * dots_a_mm + np.array(sheet.shape[::-1]) / 2) * shrink - 0.5
        fine = cv2.resize(dots.astype(np.float32), None, fx=16, fy=16)[16:-16, 16:-16]
        large = cv2.remap(small, fine, None, cv2.INTER_LINEAR, borderValue=60)
        image = cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        image = cv2.GaussianBlur(image, (0, 0), blur_px) * np.linspace(0.75, 1.05, width)
        return np.random.default_rng(0).normal(image, 3).clip(0, 255).astype(np.uint8)

    def errors(self, calibration):
        """Of lengths of 20 to 300 px, at any place and angle in the frame."""
        rng = np.random.default_rng(0)
        centres, angles = rng.random((3000, 2)) * self.size, rng.uniform(0, np.pi, 3000)
        lengths = np.exp(rng.uniform(np.log(20), np.log(300), 3000))
        half = np.column_stack([np.cos(angles), np.sin(angles)]) * lengths[:, None] / 2
        inside = ((centres - np.abs(half) > 0) & (centres + np.abs(half) < self.size)).all(axis=1)
        true = np.hypot(*(self.plane_mm(centres + half) - self.plane_mm(centres - half)).T)
        boxes = np.column_stack([centres, lengths, lengths / 4, angles])
        return np.abs(calibration.mm_per_px(boxes) * lengths / true - 1)[inside]
