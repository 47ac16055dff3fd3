"""The random draws that the renderers share."""

import math

import cv2
import numpy as np

from linewatch.boxes import Floats


class Chance(np.random.Generator):
    """NumPy's generator, seeded, with the distributions that scenes are made of."""

    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def log_between(self, low: float, high: float) -> float:
        return math.exp(self.between(math.log(low), math.log(high)))

    def sometimes(self, probability: float, low: float, high: float) -> float:
        """A value between `low` and `high` with that probability, else 0."""
        return self.between(low, high) if self.happens(probability) else 0.0

    def field(self, shape: tuple[int, ...], grain_x_px: float, grain_y_px: float = 0) -> Floats:
        """Smooth noise with a deviation near 1 and blotches of the given size."""
        height, width = shape[:2]
        size = int(height / (grain_y_px or grain_x_px)) + 2, int(width / grain_x_px) + 2
        coarse = self.standard_normal(size, dtype=np.float32)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))
