"""The station's verdicts, against those that its own checks give on the labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from linewatch import measure
from linewatch.detect.edges import at_edge
from linewatch.errors import UnreadableError
from linewatch.records import Frame, Inspection, Objects
from linewatch.station import Station
from linewatch.wording import source_name
from linewatch_lab.dataset import Dataset, Item
from linewatch_lab.evaluation.scoring import in_region
from linewatch_lab.evaluation.uncertainty import share_interval
from linewatch_lab.sample import Sample

_NOT_CHECKS = {"mm_per_px", "calibration", "length"}


@dataclass(frozen=True)
class Judged:
    """`reason` is the first alarm that was raised, or else the first that was due."""

    should_fail: bool
    error: Literal["missed alarm", "false alarm"] | None
    reason: str


def why_unjudged(station: Station, dataset: Dataset) -> str | None:
    """Why the labels cannot say what the verdicts should be, if they cannot."""
    settings = station.settings
    if settings.quality:
        return "A book's verdict rests on its folds, which labels do not mark."
    if not settings.measure.model_dump(exclude_defaults=True).keys() - _NOT_CHECKS:
        return "The station has no checks, so it passes every frame that it can read."
    if len(settings.detect.classes) > 1 and not set(settings.detect.classes) & set(dataset.classes):
        return "The labels do not use the station's classes."
    return None


def as_inspected(station: Station, found: Objects | UnreadableError) -> Inspection:
    """What `inspect` gives, from what `look` found, without running the network again."""
    if isinstance(found, UnreadableError):
        return Inspection.unreadable(Frame("photo"), found, station)
    detect = station.settings.detect
    heeded = found.confidence >= min(detect.faint_from or 1, detect.confidence)
    return measure.judge(Frame("photo"), found[heeded], station)


def judged(
    station: Station, dataset: Dataset, sample: Sample, found: Objects | UnreadableError
) -> Judged:
    due, given = _by_labels(station, dataset, sample), as_inspected(station, found)
    reason = next((alarm.message for alarm in (*given.alarms, *due.alarms)), "")
    if bool(due.alarms) == bool(given.alarms):
        return Judged(bool(due.alarms), None, reason)
    return Judged(bool(due.alarms), "missed alarm" if due.alarms else "false alarm", reason)


def _by_labels(station: Station, dataset: Dataset, sample: Sample) -> Inspection:
    names, region = station.settings.detect.classes, station.settings.preprocess.region
    stranger = -1 if set(names) & set(dataset.classes) else 0
    ids = np.array([names.index(name) if name in names else stranger for name in dataset.classes])
    kept = in_region(sample.boxes, region) & (ids[sample.classes] >= 0)
    boxes, shape = sample.boxes[kept], sample.image.shape
    if region:
        boxes = boxes - np.array([region.x_px, region.y_px, 0, 0, 0])
        shape = region.height_px, region.width_px
    classes = ids[sample.classes[kept]]
    objects = Objects(names, boxes, classes, np.ones(len(boxes)), at_edge(boxes, shape))
    return measure.judge(Frame("labels"), objects, station)


def verdict_errors(items: Sequence[Item], verdicts: Sequence[Judged]) -> dict[str, Any]:
    """An unreadable frame does not pass, so it can be a false alarm but never a missed one."""
    bad = sum(verdict.should_fail for verdict in verdicts)
    errors = [verdict.error for verdict in verdicts]
    missed, false = errors.count("missed alarm"), errors.count("false alarm")
    return {
        "should_fail": bad,
        "should_pass": len(verdicts) - bad,
        "missed_alarms": missed,
        "false_alarms": false,
        "missed_share_at_most": share_interval(missed, bad)[1],
        "false_share_at_most": share_interval(false, len(verdicts) - bad)[1],
        "errors": [
            {"source": source_name(item.path), "error": verdict.error, "reason": verdict.reason}
            for item, verdict in zip(items, verdicts, strict=True)
            if verdict.error
        ],
    }
