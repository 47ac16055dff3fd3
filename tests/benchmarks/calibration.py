"""Calibration error on random rendered cameras: `python -m tests.benchmarks.calibration [N]`."""

import sys

import numpy as np

from linewatch.calibrating.board import SQUARE_MM
from linewatch.calibrating.corners import find_board
from linewatch.calibrating.from_board import from_board
from linewatch.errors import LinewatchError
from tests.calibrating.camera import Camera

# The width of the view at the belt, in board widths, and the photos taken.
SETUPS = [(1.0, 1), (1.4, 1), (1.6, 1), (1.8, 1), (2.3, 5)]
CORNERS = [(0, 0), (-1, -1), (1, -1), (1, 1), (-1, 1)]


def random_camera(rng, view_mm):
    k1, focal_px = rng.uniform(-0.3, 0.08), rng.uniform(1100, 2000)
    distortion = k1, rng.uniform(0, 0.12), *rng.normal(0, 0.0007, 2), 0
    tilt = *rng.uniform(-22, 22, 2), rng.uniform(-10, 10)
    distance_mm = view_mm * focal_px / 1280
    return Camera((1280, 960), focal_px, distortion, tilt, distance_mm, rng.normal(0, 15, 2))


def main(cameras):
    for boards_wide, count in SETUPS:
        rng, worst, refusals = np.random.default_rng(1), [], []
        for _ in range(cameras):
            camera = random_camera(rng, boards_wide * 18 * SQUARE_MM)
            poses = [(150 * x, 115 * y, rng.normal(0, 0.15)) for x, y in CORNERS[:count]]
            try:
                views = [find_board("photo", camera.photo(pose=pose)) for pose in poses]
                calibration, _ = from_board(views, [], camera.size, SQUARE_MM, None)
                worst.append(np.quantile(camera.errors(calibration), [0.95, 1]))
            except LinewatchError as error:
                refusals.append(str(error)[:100])
        errors = (
            "{:.2%} for 95% of lengths, {:.2%} for all".format(*np.max(worst, 0)) if worst else "-"
        )
        print(
            f"view {boards_wide} boards wide, {count} photos: {len(refusals)} of {cameras} refused"
        )
        print(f"  the worst camera's error: {errors}", *refusals[:2], sep="\n  ")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 12)
