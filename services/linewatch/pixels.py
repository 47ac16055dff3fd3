"""Conversions of a picture that several stages need."""

import cv2
import numpy as np

from linewatch.boxes import Pixels

# Larger frames are first looked at in this size. It is that of a 2448 x 2048 camera.
WORKING_PIXELS = 5_100_000


def grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def working_scale(image: Pixels) -> float:
    """The factor that brings a large frame down to the working size. It is 1 for the others."""
    share = WORKING_PIXELS / (image.shape[0] * image.shape[1])
    return 1 if share > 0.8 else round(float(share**0.5), 2)


def resized(image: Pixels, factor: float) -> Pixels:
    """Every point moves by exactly `factor`, though the sides are rounded."""
    if factor == 1:
        return image
    if min(image.shape[:2]) * factor < 1:
        return image[:1, :1]
    method = cv2.INTER_AREA if factor < 0.7 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, None, fx=factor, fy=factor, interpolation=method))
