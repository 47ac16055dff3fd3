"""The `class` alarms: objects that are forbidden, absent, or too doubtful to pass."""

from collections.abc import Iterator

import numpy as np

from linewatch.boxes import Floats, Mask, local
from linewatch.records import Alarm, Objects
from linewatch.station.settings import Doubt, Measure

# Even a station that has no `doubt` does not pass what is this likely to be forbidden.
_FORBIDDEN_RIVAL_SHARE = 1 / 3


def class_alarms(objects: Objects, faint: Objects, settings: Measure) -> Iterator[Alarm]:
    """At most one for each object. `faint` holds what scored too little to be listed."""
    forbidden = objects.among(settings.forbidden_classes)
    for index in np.flatnonzero(forbidden).tolist():
        message = f"Class '{objects.names[objects.classes[index]]}' is not allowed"
        yield Alarm(str(index), "class", message, index, cause="forbidden")
    counts = objects.counts()
    for name in dict.fromkeys(settings.required_classes):
        if not counts[name]:
            yield Alarm(f"no {name}", "class", f"Class '{name}' is not in view", cause="absent")
    doubts = {"cut": _cut(objects, settings.doubt_in_force), "torn": _torn(objects, settings)}
    if doubt := settings.doubt_in_force:
        doubts["unsure"] = objects.confidence < doubt.min_confidence
    for index in np.flatnonzero(np.any([*doubts.values()], axis=0) & ~forbidden).tolist():
        cause = next(cause for cause, rows in doubts.items() if rows[index])
        yield _doubtful(objects, index, cause, doubt or Doubt())
    yield from _faint(objects, faint, settings)


def _cut(objects: Objects, doubt: Doubt | None) -> Mask:
    if not doubt:
        return np.zeros(len(objects), bool)
    whole_px = np.inf if doubt.whole_area_px is None else doubt.whole_area_px
    return objects.cut & (objects.length_px * objects.width_px < whole_px)


def _torn(objects: Objects, settings: Measure) -> Mask:
    if objects.rivals is None or objects.rival_share is None:
        return np.zeros(len(objects), bool)
    if doubt := settings.doubt_in_force:
        return objects.rival_share > doubt.max_rival_share
    barred = np.isin(objects.names, settings.forbidden_classes)[objects.rivals]
    return np.asarray(barred & (objects.rival_share > _FORBIDDEN_RIVAL_SHARE))


def _doubtful(objects: Objects, index: int, cause: str, doubt: Doubt) -> Alarm:
    value = limit = None
    if cause == "cut":
        why = "is cut by the frame's edge"
    elif cause == "torn" and objects.rivals is not None and objects.rival_share is not None:
        value = round(float(objects.rival_share[index]), 3)
        why = f"may be '{objects.names[objects.rivals[index]]}', with a chance of {value:.0%}"
    else:
        value, limit = round(float(objects.confidence[index]), 3), doubt.min_confidence
        why = f"has a confidence of {value:g}, under the minimum of {limit:g}"
    message = f"Object of class '{objects.names[objects.classes[index]]}' {why}"
    return Alarm(str(index), "class", message, index, value, limit, cause=cause)


def _faint(objects: Objects, faint: Objects, settings: Measure) -> Iterator[Alarm]:
    """A faint box on a listed object is only its echo, unless it is of a forbidden class."""
    if not len(faint):
        return
    alarming = faint.among(settings.forbidden_classes) | ~_on_any(faint.boxes[:, :2], objects.boxes)
    for index in np.flatnonzero(alarming).tolist():
        label, (x, y) = faint.names[faint.classes[index]], faint.boxes[index, :2]
        value = round(float(faint.confidence[index]), 3)
        message = (
            f"There may be a '{label}' at x {x:.0f}, y {y:.0f}, with a confidence of {value:g}"
        )
        yield Alarm(f"faint {index}", "class", message, None, value, cause="faint")


def _on_any(points: Floats, boxes: Floats) -> Mask:
    """Each box is tried only with the points that are level with it."""
    order, on_one = np.argsort(points[:, 1]), np.zeros(len(points), bool)
    reach = np.hypot(boxes[:, 2], boxes[:, 3]) / 2
    bands = np.searchsorted(points[order, 1], [boxes[:, 1] - reach, boxes[:, 1] + reach]).T
    for box, (first, last) in zip(boxes, bands, strict=True):
        if first < last:
            along, across = np.abs(local(box, points[near := order[first:last]]))
            on_one[near] |= (along < box[2] / 2) & (across < box[3] / 2)
    return on_one
