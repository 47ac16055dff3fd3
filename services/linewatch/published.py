"""The JSON that plant systems read: a result for each frame, and an event for each alarm."""

from typing import Literal, NotRequired, cast

import numpy as np
from pydantic import ConfigDict, with_config
from pydantic_core import to_json
from typing_extensions import TypedDict

from linewatch.records import Alarm, CameraEvent, Inspection, Ladder, Verdict, digest

_described = with_config(ConfigDict(use_attribute_docstrings=True))


@_described
class ObjectRecord(TypedDict):
    """Pixels are those of the frame as displayed: x right, y down."""

    label: str
    confidence: float
    cx: float
    """The centre of its box, from the left edge."""
    cy: float
    """The centre of its box, from the top edge."""
    length_px: float
    width_px: float
    angle: float
    """The long axis in radians, from +x towards +y, in [0, pi)."""
    length_mm: float | None
    """Null until the station is calibrated."""
    length_is_lower_bound: bool
    """The object runs over the edge of the frame or region."""
    box_length_px: NotRequired[float]
    """The box's own length, where the station measures `length_px` as a diagonal."""


@_described
class AlarmRecord(TypedDict):
    id: str
    """The same for the same frame, station version and finding."""
    kind: str
    """`oversize`, `unreadable`, `count` or `class`, and for books `missing`, `duplicate`,
    `swapped`, `upside_down` or `foreign`. `camera` is a camera's fault, and `recovery` its end.
    Later releases may add kinds."""
    signature: int | None
    """The faulty signature of a book, from 1. A swap names the lower number."""
    object: int | None
    """An index into the result's `objects`."""
    message: str
    value: float | None
    limit: float | None
    unit: str | None
    """Of `value` and `limit`: `px`, `mm`, `objects` or `frames`."""
    cause: str | None
    """Why a frame is unreadable, or what a `class` alarm is about. For a camera: `silent`,
    `frozen`, `covered`, `defocused`, `dropping` or `refused`."""


@_described
class BookRecord(TypedDict):
    """The book paper's checkers, against the title's ladder. They do not decide the verdict."""

    signatures: list[int]
    """For each of `objects`, the signature that it is, or stands in place of."""
    quantity: int
    """1 if there are as many marks as signatures, else 0."""
    fitting: float
    """The correlation of the marks' places with the title's, without its sign."""
    iou: float
    """The marks' mean complete IoU."""
    loss: float
    """The weighted loss of the region and the marks. 0 is best."""
    vote: float
    """0.89 is best, and the paper accepts 0.8."""


@_described
class Origin(TypedDict):
    format_version: Literal[1]
    source: str
    """The file, or the camera's address without its password."""
    camera: str
    """The camera's name."""
    captured_at: str
    """RFC 3339, in UTC."""
    sequence: int
    """The frame's number in its run, from 0."""
    video_frame: int | None
    """The frame's number in its video, from 0."""
    trigger: NotRequired[str | None]
    """What took the frame: `rate`, `signal`, `hardware` or `settle`. Null for a file."""
    tags: dict[str, str]
    """The plant's own labels, such as a batch or an order."""
    station: str
    """The station's name."""
    station_version: str
    """A digest of the station's settings and models."""
    model: str
    """A digest of the station's models."""


@_described
class Result(Origin):
    """One judged frame."""

    id: str
    verdict: Verdict
    counts: dict[str, int]
    """How many of `objects` there are of each class."""
    limit_px: float | None
    """The length past which an object of this frame is oversize. Under a calibration with
    perspective, it is in the pixels of the frame's middle."""
    alarms: list[AlarmRecord]
    book: BookRecord | None
    """Null unless a book was read."""
    objects: list[ObjectRecord]


@_described
class AlarmData(AlarmRecord, Origin):
    frame_id: str
    """Empty for a camera's fault, as are `station_version` and `model`."""
    recovers: NotRequired[str]
    """In a recovery: the id of the camera alarm that has ended."""
    evidence: str | None
    """The key of a picture that shows the finding, if there is a picture."""


@_described
class AlarmEvent(TypedDict):
    """A CloudEvents 1.0 event in structured JSON."""

    specversion: Literal["1.0"]
    id: str
    type: Literal["linewatch.alarm.v1", "linewatch.recovery.v1"]
    source: Literal["/linewatch"]
    subject: str
    """The frame's id, or the name of the faulty camera."""
    time: str
    datacontenttype: Literal["application/json"]
    data: AlarmData


def result_json(inspection: Inspection) -> bytes:
    """One line of `results.jsonl`, without its newline."""
    limit = inspection.limit_px
    result: Result = {
        "id": inspection.frame.id,
        **_origin(inspection),
        "verdict": inspection.verdict,
        "counts": inspection.objects.counts(),
        "limit_px": None if limit is None else round(limit, 2),
        "alarms": [_alarm(alarm) for alarm in inspection.alarms],
        "book": _book(inspection.ladder) if inspection.ladder else None,
        "objects": _objects(inspection),
    }
    return to_json(result)


def alarm_json(inspection: Inspection, alarm: Alarm, evidence: str | None) -> bytes:
    """One line of `alarms.jsonl`, without its newline."""
    origin, frame_id = _origin(inspection), inspection.frame.id
    data = {**_alarm(alarm), "frame_id": frame_id, **origin, "evidence": evidence}
    return _event(frame_id, cast(AlarmData, data))


def camera_event_json(event: CameraEvent) -> bytes:
    """A camera's alarm or recovery, in the shape of any other alarm."""
    data: AlarmData = {
        "id": event.alarm_id,
        "kind": "camera",
        "signature": None,
        "object": None,
        "message": event.message,
        "value": event.dropped,
        "limit": None,
        "unit": None if event.dropped is None else "frames",
        "cause": event.cause,
        "frame_id": "",
        "format_version": 1,
        "source": event.source,
        "camera": event.camera,
        "captured_at": (event.recovered_at or event.onset).isoformat(timespec="milliseconds"),
        "sequence": event.sequence,
        "video_frame": None,
        "trigger": None,
        "tags": dict(event.tags),
        "station": event.station,
        "station_version": "",
        "model": "",
        "evidence": None,
    }
    if event.recovered_at:
        data["id"], data["kind"] = digest(event.alarm_id, "recovery"), "recovery"
        data["recovers"] = event.alarm_id
    return _event(event.camera, data)


def _event(subject: str, data: AlarmData) -> bytes:
    event: AlarmEvent = {
        "specversion": "1.0",
        "id": data["id"],
        "type": "linewatch.recovery.v1" if "recovers" in data else "linewatch.alarm.v1",
        "source": "/linewatch",
        "subject": subject,
        "time": data["captured_at"],
        "datacontenttype": "application/json",
        "data": data,
    }
    return to_json(event)


def _origin(inspection: Inspection) -> Origin:
    frame = inspection.frame
    return {
        "format_version": 1,
        "source": frame.source,
        "camera": frame.camera,
        "captured_at": frame.captured_at.isoformat(timespec="milliseconds"),
        "sequence": frame.sequence,
        "video_frame": frame.video_frame,
        "trigger": frame.trigger,
        "tags": dict(frame.tags),
        "station": inspection.station,
        "station_version": inspection.station_version,
        "model": inspection.model,
    }


def _alarm(alarm: Alarm) -> AlarmRecord:
    return {
        "id": alarm.id,
        "kind": alarm.kind,
        "signature": alarm.signature,
        "object": alarm.object,
        "message": alarm.message,
        "value": alarm.value,
        "limit": alarm.limit,
        "unit": alarm.unit,
        "cause": alarm.cause,
    }


def _book(ladder: Ladder) -> BookRecord:
    checkers = ladder.checkers
    return {
        "signatures": list(ladder.signatures),
        "quantity": checkers.quantity,
        "fitting": round(checkers.fitting, 4),
        "iou": round(checkers.iou, 4),
        "loss": round(checkers.loss, 4),
        "vote": round(checkers.vote, 4),
    }


def _objects(inspection: Inspection) -> list[ObjectRecord]:
    objects, in_mm = inspection.objects, inspection.lengths_mm
    boxes = objects.boxes.astype(float)
    columns = zip(
        objects.labels,
        objects.confidence.astype(float).round(3).tolist(),
        *boxes[:, [0, 1, 3]].round(2).T.tolist(),
        inspection.lengths_px.astype(float).round(2).tolist(),
        (np.floor(boxes[:, 4] * 1e4) / 1e4).tolist(),  # rounding up could reach pi
        [None] * len(objects) if in_mm is None else in_mm.astype(float).round(3).tolist(),
        objects.cut.tolist(),
        strict=True,
    )
    records: list[ObjectRecord] = [
        {
            "label": label,
            "confidence": confidence,
            "cx": cx,
            "cy": cy,
            "length_px": length_px,
            "width_px": width_px,
            "angle": angle,
            "length_mm": length_mm,
            "length_is_lower_bound": cut,
        }
        for label, confidence, cx, cy, width_px, length_px, angle, length_mm, cut in columns
    ]
    if not np.array_equal(inspection.lengths_px, objects.length_px):
        for record, own_px in zip(records, boxes[:, 2].round(2).tolist(), strict=True):
            record["box_length_px"] = own_px
    return records
