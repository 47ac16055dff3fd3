"""A book's spine laid straight, with its marks numbered, the title's ladder and any faults."""

from collections.abc import Sequence

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels, corners
from linewatch.records import Alarm, Inspection, Ladder
from linewatch.report.canvas import ALARM_COLOUR, canvas_of, class_colour, jpeg, label, polygons
from linewatch.spine_plane import moved, onto, sides_px, warped

_WIDTH_PX, _MARGIN_PX, _LINE_PX = 1200, 36, 26
# Thin folds are stretched until a number fits on each.
_MIN_FOLD_PX, _MAX_HEIGHT_PX = 16, 1600
_SEEN, _EXPECTED = class_colour(0), (37, 99, 235)
_INK, _BAND = (240, 240, 240), (24, 28, 36)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def spine_picture(image: Pixels, inspection: Inspection, ladder: Ladder) -> bytes:
    """A JPEG. The end of the spine that the title measures from is on the left."""
    length_px, thickness_px = sides_px(ladder.outline)
    natural_px = _WIDTH_PX * thickness_px / length_px
    height = int(min(max(natural_px, _MIN_FOLD_PX * len(ladder.signatures)), _MAX_HEIGHT_PX))
    inner = _MARGIN_PX, _MARGIN_PX, _WIDTH_PX - _MARGIN_PX, _MARGIN_PX + height
    to_frame = onto(inner, ladder.outline)
    straight = warped(image, to_frame, (_WIDTH_PX, height + 2 * _MARGIN_PX))
    paper = np.median(straight[_MARGIN_PX:-_MARGIN_PX:4, ::4])
    canvas = canvas_of(np.asarray(cv2.convertScaleAbs(straight, alpha=205 / max(paper, 1))))

    seen, expected = (
        moved(np.linalg.inv(to_frame), corners(boxes))
        for boxes in (inspection.objects.boxes, ladder.expected)
    )
    polygons(canvas, _grown(expected, 3), _EXPECTED, 1)
    polygons(canvas, seen, _SEEN, 1)
    for box, number in zip(seen, ladder.signatures, strict=True):
        place = int(max(box[:, 0].min() - 8 - 9 * len(str(number)), 2)), int(box[:, 1].mean() + 5)
        cv2.putText(canvas, str(number), place, _FONT, 0.45, _EXPECTED[::-1], 2, cv2.LINE_AA)
    for alarm in inspection.alarms:
        if alarm.cause is None and alarm.signature:
            _point_out(canvas, alarm, seen, expected[alarm.signature - 1], ladder.signatures)
    return jpeg(np.vstack([canvas, _caption(inspection.alarms)]))


def _point_out(
    canvas: Pixels, alarm: Alarm, seen: Floats, expected: Floats, signatures: Sequence[int]
) -> None:
    boxes = expected[None] if alarm.object is None else seen[[alarm.object]]
    if alarm.kind in {"swapped", "duplicate"}:
        boxes = np.concatenate([boxes, seen[np.array(signatures) == alarm.signature]])
    polygons(canvas, _grown(boxes, 5), ALARM_COLOUR, 2)
    words = f"{alarm.signature} {alarm.kind.replace('_', ' ')}"
    right, middle = boxes[..., 0].max(), boxes[0, :, 1].mean()
    x = right + 60 if right < _WIDTH_PX - 190 else max(boxes[..., 0].min() - 190, 70)
    label(canvas, words, (x, middle), ALARM_COLOUR)


def _grown(boxes: Floats, by_px: float) -> Floats:
    return np.asarray(boxes + by_px * np.sign(boxes - boxes.mean(axis=1, keepdims=True)))


def _caption(alarms: Sequence[Alarm]) -> Pixels:
    band = np.full(((len(alarms) + 1) * _LINE_PX + 10, _WIDTH_PX, 3), _BAND[::-1], np.uint8)
    for line, alarm in enumerate(alarms, 1):
        place = _MARGIN_PX, line * _LINE_PX - 2
        cv2.putText(band, alarm.message, place, _FONT, 0.65, _INK, 1, cv2.LINE_AA)
    key = {"mark seen": _SEEN, "the title's ladder": _EXPECTED, "fault": ALARM_COLOUR}
    for index, (words, colour) in enumerate(key.items()):
        x, y = _MARGIN_PX + 200 * index, len(band) - 12
        cv2.rectangle(band, (x, y - 11), (x + 22, y), colour[::-1], 2)
        cv2.putText(band, words, (x + 32, y), _FONT, 0.5, _INK, 1, cv2.LINE_AA)
    return band
