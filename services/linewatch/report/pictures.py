"""Pictures of an inspection: the outlined frame, and a close-up of one object."""

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels, corners, scaled
from linewatch.pixels import resized
from linewatch.records import Inspection

OVERVIEW_SIDE_PX = 1400
CLOSE_UP_PX = 320
# Red, green, blue. Red itself is kept for alarms.
ALARM_COLOUR = (255, 59, 48)
CLASS_COLOURS = (
    (52, 211, 153), (96, 165, 250), (250, 204, 21), (192, 132, 252),
    (34, 211, 238), (251, 146, 60), (244, 114, 182), (163, 230, 53),
)  # fmt: skip
_SUBPIXEL_BITS = 4


def class_colour(class_id: int) -> tuple[int, int, int]:
    return CLASS_COLOURS[class_id % len(CLASS_COLOURS)]


def overview(image: Pixels, inspection: Inspection) -> bytes:
    """A JPEG of the frame, each object outlined in its class's colour and each alarm in red."""
    factor = 1 / -(-max(image.shape[:2]) // OVERVIEW_SIDE_PX)  # whole ratios resize fastest
    canvas = _canvas(resized(image, factor))
    objects = inspection.objects
    boxes = scaled(objects.boxes, factor)
    for class_id in np.unique(objects.classes).tolist():
        _outline(canvas, boxes[objects.classes == class_id], class_colour(class_id), 1)
    alarmed = [alarm.object for alarm in inspection.alarms if alarm.object is not None]
    _outline(canvas, boxes[alarmed] + [0, 0, 10, 10, 0], ALARM_COLOUR, 3)
    return _jpeg(canvas)


def close_up(image: Pixels, box: Floats) -> bytes:
    """A JPEG of one object and its surroundings. The outline stands clear of it."""
    extent = np.ptp(corners(box[None])[0], axis=0).max()
    side = int(max(extent * 1.2, extent + 48))
    left, top = (
        int(np.clip(centre - side / 2, 0, max(size - side, 0)))
        for centre, size in zip(box[:2], image.shape[1::-1], strict=True)
    )
    factor = CLOSE_UP_PX / side
    canvas = _canvas(resized(image[top : top + side, left : left + side], factor))
    shown = scaled(box[None] - np.array([left, top, 0, 0, 0]), factor) + np.array([0, 0, 8, 8, 0])
    _outline(canvas, shown, ALARM_COLOUR, 1)
    return _jpeg(canvas)


def _canvas(image: Pixels) -> Pixels:
    order = cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR
    return np.asarray(cv2.cvtColor(image, order))


def _outline(canvas: Pixels, boxes: Floats, colour: tuple[int, int, int], thickness: int) -> None:
    points = ((corners(boxes) - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    cv2.polylines(canvas, list(points), True, colour[::-1], thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _jpeg(canvas: Pixels) -> bytes:
    return cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
