"""Conversions of a picture that several stages need."""

import cv2
import numpy as np

from linewatch.boxes import Pixels
from linewatch.errors import LinewatchError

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


def jpeg(image: Pixels, quality: int) -> bytes:
    """Of a grey or RGB picture."""
    return encoded(_blue_first(image), ".jpg", cv2.IMWRITE_JPEG_QUALITY, quality)


def png(image: Pixels) -> bytes:
    """Of a grey or RGB picture, without loss."""
    return encoded(_blue_first(image), ".png")


def encoded(canvas: Pixels, suffix: str, *options: int) -> bytes:
    """The file of a picture that is in OpenCV's order: blue, green, red."""
    done, data = cv2.imencode(suffix, canvas, options)
    if not done:
        height, width = canvas.shape[:2]
        raise LinewatchError(f"A picture of {width} x {height} pixels cannot be a {suffix} file.")
    return data.tobytes()


def _blue_first(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
