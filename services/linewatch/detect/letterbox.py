"""A picture as ultralytics' `predict` shows it to a model, and the way back."""

from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch.station.settings import Ultralytics

_GREY = (114, 114, 114)


@dataclass(frozen=True)
class Letterbox:
    """`pixels` are (height, width, channels). The picture lies in them at `corner_px`."""

    pixels: Pixels
    gains: tuple[float, float]
    corner_px: tuple[int, int]

    def restored(self, boxes: Floats) -> Floats:
        """Boxes in `pixels`, in the picture's own."""
        corner, gains = np.array([*self.corner_px, 0, 0, 0]), np.array([*self.gains * 2, 1])
        return np.asarray((boxes - corner) / gains)


def letterbox(image: Pixels, settings: Ultralytics) -> Letterbox:
    """Resize a grey or RGB picture to fit, and centre it on grey."""
    sides, wanted = np.array(image.shape[1::-1]), np.array(settings.size_px)
    fitted = np.maximum(np.round(sides * (wanted / sides).min()), 1).astype(int)
    spare = (wanted - fitted) % settings.stride_px if settings.stride_px else wanted - fitted
    (left, top), (right, bottom) = (spare // 2).tolist(), (spare - spare // 2).tolist()
    small = cv2.resize(image, fitted.tolist(), interpolation=cv2.INTER_LINEAR)
    padded = cv2.copyMakeBorder(small, top, bottom, left, right, cv2.BORDER_CONSTANT, value=_GREY)
    gain_x, gain_y = (fitted / sides).tolist()
    return Letterbox(np.atleast_3d(np.asarray(padded)), (gain_x, gain_y), (left, top))
