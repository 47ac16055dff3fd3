"""Opening and closing an incident. Its event is queued in the same transaction."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from sqlite3 import Connection, Row
from typing import Literal, Self

from pydantic_core import to_json

from linewatch.console.events import IncidentEvent
from linewatch.console.history.database import now_ms
from linewatch.console.messages import CameraAlarm, Finding, Origin, Result
from linewatch.records import digest

Review = Literal["new", "acknowledged", "false"]
_MAX_ALARM_IDS_PUBLISHED = 100


def moment(time_ms: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=time_ms)


def rfc3339(time_ms: int) -> str:
    return moment(time_ms).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Incident:
    number: int
    id: str
    noted_ms: int
    camera: str
    source: str
    station: str
    station_version: str
    tags: dict[str, str]
    kinds: list[str]
    message: str
    gist: str
    alarm_ids: list[str]
    frame_id: str | None
    opinion: int | None
    frames: int
    opened_ms: int
    closed_ms: int | None
    review: Review
    reviewed_ms: int | None
    reviewed_by: str

    @classmethod
    def of(cls, row: Row) -> Self:
        lists = {key: json.loads(row[key]) for key in ("tags", "kinds", "alarm_ids")}
        return cls(**dict(row) | lists)


def find(db: Connection, number: int) -> Incident | None:
    row = db.execute("SELECT * FROM incidents WHERE number = ?", [number]).fetchone()
    return Incident.of(row) if row else None


def record_of(db: Connection, opinion: int | None) -> bytes | None:
    """The whole result, as it was published."""
    row = db.execute("SELECT result FROM records WHERE opinion = ?", [opinion]).fetchone()
    return zlib.decompress(row[0]) if row else None


def open_incident(db: Connection, origin: Origin, alarms: Sequence[Finding]) -> int:
    """Its number. The same alarm never opens a second one."""
    identity = digest("incident", alarms[0].id)
    if known := db.execute("SELECT number FROM incidents WHERE id = ?", [identity]).fetchone():
        return int(known[0])
    kinds = list(dict.fromkeys(alarm.kind for alarm in alarms))
    frame = (origin.id, origin.opinion, 1) if isinstance(origin, Result) else (None, None, 0)
    number = (
        db.execute(
            """INSERT INTO incidents (id, noted_ms, camera, source, station, station_version, tags,
               kinds, message, gist, alarm_ids, frame_id, opinion, frames, opened_ms)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            [
                *(identity, now_ms(), origin.camera, origin.source, origin.station),
                *(origin.station_version, json.dumps(origin.tags), json.dumps(kinds)),
                *(alarms[0].message, alarms[0].gist, json.dumps([a.id for a in alarms])),
                *(*frame, origin.captured_ms),
            ],
        ).lastrowid
        or 0
    )
    db.execute("UPDATE records SET spare = 0 WHERE opinion = ?", [frame[1]])
    labels = [f"kind:{kind}" for kind in kinds]
    for key, value in origin.tags.items():
        labels += [tag_label(text) for text in (f"{key}={value}", key, value)]
    rows = [(label, origin.captured_ms, number) for label in labels]
    db.executemany("INSERT INTO labels VALUES (?, ?, ?)", rows)
    _announce(db, number)
    return number


def tag_label(text: str) -> str:
    """
    >>> tag_label(" Batch = A7 ")
    'tag:batch=a7'
    """
    return "tag:" + "=".join(part.strip() for part in text.casefold().split("=", 1))


def close_incident(db: Connection, number: int, closed_ms: int) -> None:
    closing = "UPDATE incidents SET closed_ms = ? WHERE number = ? AND closed_ms IS NULL"
    if db.execute(closing, [closed_ms, number]).rowcount:
        _announce(db, number)


def move_start(db: Connection, number: int, opened_ms: int) -> None:
    """A late message can show that an incident began at another time."""
    for table, key in (("incidents", "number"), ("labels", "incident")):
        moving = f"UPDATE {table} SET opened_ms = :ms WHERE {key} = :number AND opened_ms != :ms"
        db.execute(moving, {"ms": opened_ms, "number": number})


def note_camera_alarm(db: Connection, alarm: CameraAlarm) -> None:
    """A recovery may come before its alarm."""
    if alarm.recovers:
        fault = Finding(id=alarm.recovers, kind="camera", message=alarm.message, cause=alarm.cause)
        close_incident(db, open_incident(db, alarm, [fault]), alarm.captured_ms)
        return
    number = open_incident(db, alarm, [alarm])
    move_start(db, number, alarm.captured_ms)
    db.execute("UPDATE incidents SET message = ? WHERE number = ?", [alarm.message, number])


def _announce(db: Connection, number: int) -> None:
    incident = Incident.of(
        db.execute("SELECT * FROM incidents WHERE number = ?", [number]).fetchone()
    )
    opened_at = rfc3339(incident.opened_ms)
    closed_at = None if incident.closed_ms is None else rfc3339(incident.closed_ms)
    event: IncidentEvent = {
        "specversion": "1.0",
        "id": digest(incident.id, bool(closed_at)),
        "type": "linewatch.incident.closed.v1" if closed_at else "linewatch.incident.opened.v1",
        "source": "/linewatch",
        "subject": incident.id,
        "time": closed_at or opened_at,
        "datacontenttype": "application/json",
        "data": {
            "format_version": 1,
            "id": incident.id,
            "state": "closed" if closed_at else "opened",
            "camera": incident.camera,
            "source": incident.source,
            "station": incident.station,
            "station_version": incident.station_version,
            "tags": incident.tags,
            "kinds": incident.kinds,
            "message": incident.message,
            "alarm_ids": incident.alarm_ids[:_MAX_ALARM_IDS_PUBLISHED],
            "frame_id": incident.frame_id,
            "frames": incident.frames,
            "opened_at": opened_at,
            "closed_at": closed_at,
        },
    }
    db.execute("INSERT INTO outbox VALUES (NULL, ?, ?)", [incident.camera, to_json(event)])
