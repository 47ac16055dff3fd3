"""Pictures of an inspection: the outlined frame, and a close-up of one object."""

import numpy as np

from linewatch.boxes import Floats, Pixels, corners, scaled
from linewatch.pixels import resized
from linewatch.records import Alarm, Inspection
from linewatch.report.canvas import ALARM_COLOUR, canvas_of, class_colour, jpeg, label, polygons
from linewatch.report.spine_picture import spine_picture

OVERVIEW_SIDE_PX = 1400
CLOSE_UP_PX = 320
# So few are each named in the picture.
FEW_OBJECTS = 5
_NAME_COLOUR = (24, 28, 36)


def overview(image: Pixels, inspection: Inspection) -> bytes:
    """A JPEG of the frame, each object outlined in its class's colour and each alarm in red.

    A book is shown by its spine alone.
    """
    if inspection.ladder:
        return spine_picture(image, inspection, inspection.ladder)
    factor = 1 / -(-max(image.shape[:2]) // OVERVIEW_SIDE_PX)  # whole ratios resize fastest
    canvas = canvas_of(resized(image, factor))
    objects = inspection.objects
    boxes = scaled(objects.boxes, factor)
    for class_id in np.unique(objects.classes).tolist():
        polygons(canvas, corners(boxes[objects.classes == class_id]), class_colour(class_id), 1)
    alarmed = [alarm.object for alarm in inspection.alarms if alarm.object is not None]
    polygons(canvas, corners(boxes[alarmed] + [0, 0, 10, 10, 0]), ALARM_COLOUR, 3)
    if len(objects) <= FEW_OBJECTS:
        for index, (name, box) in enumerate(zip(objects.labels, corners(boxes), strict=True)):
            colour = ALARM_COLOUR if index in alarmed else _NAME_COLOUR
            label(canvas, name, np.maximum(box.min(axis=0) - [0, 8], [2, 7]).tolist(), colour)
    return jpeg(canvas)


def close_up(image: Pixels, box: Floats) -> bytes:
    """A JPEG of one object and its surroundings. The outline stands clear of it."""
    extent = np.ptp(corners(box[None])[0], axis=0).max()
    side = int(max(extent * 1.2, extent + 48))
    left, top = (
        int(np.clip(centre - side / 2, 0, max(size - side, 0)))
        for centre, size in zip(box[:2], image.shape[1::-1], strict=True)
    )
    factor = CLOSE_UP_PX / side
    canvas = canvas_of(resized(image[top : top + side, left : left + side], factor))
    shown = scaled(box[None] - np.array([left, top, 0, 0, 0]), factor) + np.array([0, 0, 8, 8, 0])
    polygons(canvas, corners(shown), ALARM_COLOUR, 1)
    return jpeg(canvas)


def evidence(image: Pixels, inspection: Inspection, alarm: Alarm) -> bytes | None:
    """A JPEG that shows one alarm, or None where the overview does."""
    if alarm.object is None or inspection.ladder:
        return None
    return close_up(image, inspection.objects.boxes[alarm.object])
