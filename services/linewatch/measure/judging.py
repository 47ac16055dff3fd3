"""The checks, and the alarms that they raise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linewatch.boxes import Floats
from linewatch.measure.classes import class_alarms
from linewatch.measure.lengths import lengths_px, limit_px
from linewatch.records import Alarm, Frame, Inspection, Objects
from linewatch.station import Station
from linewatch.station.settings import Measure


def judge(frame: Frame, objects: Objects, station: Station) -> Inspection:
    """`objects` are in the pixels of the station's region, and the result's in the frame's."""
    settings = station.settings.measure
    if region := station.settings.preprocess.region:
        objects = objects.shifted(region.x_px, region.y_px)
    listed = objects.confidence >= (
        station.settings.detect.confidence if settings.doubt_in_force else 0
    )
    objects, faint = objects[listed], objects[~listed]
    lengths = lengths_px(objects, settings)
    # In perspective, only lengths at one scale can be compared.
    levelled = lengths * settings.stretches(objects.boxes)
    limit = limit_px(objects, levelled, settings)
    findings = [
        *_oversize(objects, levelled, limit, settings),
        *_miscounts(objects, settings),
        *class_alarms(objects, faint, settings),
    ]
    inspection = Inspection.of(frame, station, objects, findings)
    return replace(inspection, lengths_px=lengths, limit_px=limit)


def _oversize(
    objects: Objects, lengths: Floats, limit: float | None, settings: Measure
) -> Iterator[Alarm]:
    if not (rule := settings.oversize):
        return
    bulky = objects.among(rule.bulky_classes)
    over = bulky if limit is None else (bulky | objects.among(rule.classes)) & (lengths > limit)
    mm_per_px = settings.central_mm_per_px
    unit, factor = ("mm", mm_per_px) if mm_per_px else ("px", 1)
    shown_limit = None if limit is None else round(limit * factor, 2)
    for index in sorted(np.flatnonzero(over).tolist(), key=lambda index: -lengths[index]):
        label, length = objects.names[objects.classes[index]], float(lengths[index]) * factor
        at_least = "at least " if objects.cut[index] else ""
        message = f"Object of class '{label}' is {at_least}{length:.1f} {unit} long"
        if limit is not None:
            message += f", over the limit of {limit * factor:.1f} {unit}"
        yield Alarm(str(index), "oversize", message, index, round(length, 2), shown_limit, unit)


def _miscounts(objects: Objects, settings: Measure) -> Iterator[Alarm]:
    for number, rule in enumerate(settings.counts):
        count = int(objects.among(rule.classes or objects.names).sum())
        what = " or ".join(f"'{name}'" for name in rule.classes) or "objects"
        if count < rule.min:
            limit, side = rule.min, "under the minimum"
        elif rule.max is not None and count > rule.max:
            limit, side = rule.max, "over the maximum"
        else:
            continue
        message = f"Count of {what} is {count}, {side} of {limit}"
        yield Alarm(str(number), "count", message, None, count, limit, "objects")
