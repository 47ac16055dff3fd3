"""What the pictures of a report are drawn with."""

from collections.abc import Sequence

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch.pixels import encoded

# Red, green, blue. Red itself is kept for alarms.
ALARM_COLOUR = (255, 59, 48)
CLASS_COLOURS = (
    (52, 211, 153), (96, 165, 250), (250, 204, 21), (192, 132, 252),
    (34, 211, 238), (251, 146, 60), (244, 114, 182), (163, 230, 53),
)  # fmt: skip
_SUBPIXEL_BITS = 4
# In a crowd, smoothed lines would fill the small boxes, and take three times as long.
_CROWD = 100


def class_colour(class_id: int) -> tuple[int, int, int]:
    return CLASS_COLOURS[class_id % len(CLASS_COLOURS)]


def canvas_of(image: Pixels) -> Pixels:
    order = cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR
    return np.asarray(cv2.cvtColor(image, order))


def polygons(canvas: Pixels, corners: Floats, colour: tuple[int, int, int], thickness: int) -> None:
    points = ((corners - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    kind = cv2.LINE_8 if len(corners) > _CROWD else cv2.LINE_AA
    cv2.polylines(canvas, list(points), True, colour[::-1], thickness, kind, _SUBPIXEL_BITS)


def label(canvas: Pixels, text: str, place: Sequence[float], colour: tuple[int, int, int]) -> None:
    """White on a patch of this colour. `place` is the middle of its left edge."""
    x, y, font = int(place[0]), int(place[1]), cv2.FONT_HERSHEY_SIMPLEX
    (width, _), _ = cv2.getTextSize(text, font, 0.45, 1)
    cv2.rectangle(canvas, (x - 2, y - 7), (x + width + 2, y + 7), colour[::-1], -1)
    cv2.putText(canvas, text, (x, y + 5), font, 0.45, (240, 240, 240), 1, cv2.LINE_AA)


def jpeg(canvas: Pixels) -> bytes:
    return encoded(canvas, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 80)
