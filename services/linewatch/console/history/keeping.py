"""The one way into the history."""

import logging
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from pydantic import ValidationError

from linewatch.console.history import incidents, retention, runs
from linewatch.console.history.database import Database, now_ms
from linewatch.console.history.stream import fault_list
from linewatch.console.history.tallies import Tallies
from linewatch.console.messages import AlarmEvent, Result, short_hash

Pictures = Callable[[], Mapping[str, bytes]]
log = logging.getLogger(__name__)


class Position(NamedTuple):
    topic: str
    part: int
    offset: int
    timestamp_ms: int


class History:
    """`revision` rises whenever an incident opens, closes or is reviewed."""

    def __init__(self, database: Database, limits: retention.Retention) -> None:
        self.database, self._limits = database, limits
        self.revision = now_ms()

    def take(
        self,
        results: Iterable[bytes] = (),
        alarms: Iterable[bytes] = (),
        positions: Iterable[Position] = (),
        pictures: Pictures = dict,
    ) -> list[Result]:
        """Store published results and alarms, and where they were read, all or nothing.

        Returns the results that are new. `pictures` is called if one of them needs its evidence.
        """
        fresh = []
        with self.database.writing() as db:
            events, tallies = _events_so_far(db), Tallies(db)
            for text in results:
                try:
                    result = Result.model_validate_json(text)
                except ValidationError as error:
                    _skip("result", error)
                    continue
                if _add(db, result, text, pictures):
                    fresh.append(result)
                    tallies.add(result)
            for text in alarms:
                try:
                    alarm = AlarmEvent.model_validate_json(text).data
                except ValidationError as error:
                    _skip("alarm", error)
                    continue
                if alarm.kind == "camera" or alarm.recovers:  # the others are in their results
                    incidents.note_camera_alarm(db, alarm)
            tallies.write()
            db.executemany("REPLACE INTO positions VALUES (?, ?, ?, ?)", positions)
            changed = _events_so_far(db) != events
        self.revision += changed
        return fresh

    def positions(self) -> list[Position]:
        with self.database.reading() as db:
            return [Position(*row) for row in db.execute("SELECT * FROM positions")]

    def close_silent(self, listening_since_ms: int) -> None:
        """Call it only when no result waits to be taken."""
        with self.database.writing() as db:
            runs.end_silent(db, listening_since_ms)

    def close_all(self) -> None:
        with self.database.writing() as db:
            runs.end_all(db)

    def forget_some(self) -> bool:
        """Whether there may be more to forget."""
        with self.database.writing() as db:
            return retention.forget_some(db, self._limits)

    def publish(self, send: Callable[[str, Sequence[bytes]], None]) -> bool:
        """Hand waiting events to `send`, by camera and in order. Whether there were any."""
        with self.database.reading() as db:
            waiting = db.execute("SELECT * FROM outbox ORDER BY number LIMIT 500").fetchall()
        for camera in dict.fromkeys(row["camera"] for row in waiting):
            send(camera, [row["event"] for row in waiting if row["camera"] == camera])
        if waiting:
            with self.database.writing() as db:
                db.execute("DELETE FROM outbox WHERE number <= ?", [waiting[-1]["number"]])
        return bool(waiting)

    def review(self, number: int, review: incidents.Review, by: str) -> None:
        with self.database.writing() as db:
            db.execute(
                """UPDATE incidents SET review = ?1, reviewed_by = ?2, reviewed_ms = ?3
                   WHERE number = ?4 AND review != ?1""",
                [review, *(("", None) if review == "new" else (by, now_ms())), number],
            )
        self.revision += 1

    def acknowledge_through(self, number: int, by: str) -> None:
        """Those that came later than `number` have not been seen, and stay new."""
        more = True
        while more:
            with self.database.writing() as db:
                more = (
                    db.execute(
                        """UPDATE incidents SET review = 'acknowledged', reviewed_by = ?,
                           reviewed_ms = ?
                       WHERE number IN (SELECT number FROM incidents
                                        WHERE review = 'new' AND number <= ? LIMIT 2000)""",
                        [by, now_ms(), number],
                    ).rowcount
                    > 0
                )
            self.revision += 1


def _events_so_far(db: Connection) -> object:
    return db.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'outbox'").fetchone()[0]


def _skip(what: str, error: ValidationError) -> None:
    fault = error.errors()[0]
    log.warning("Skipped a message that is no %s: %s, at %s", what, fault["msg"], fault["loc"])


def _add(db: Connection, result: Result, text: bytes, pictures: Pictures) -> bool:
    """Whether the frame is new. A replay is not counted again, but its alarms are heard."""
    frame = short_hash(result.id)
    known = db.execute("SELECT opinion FROM results WHERE frame = ?", [frame]).fetchone()
    if known and known[0] == result.opinion:
        return False
    alone = known or result.stream is None

    def keep_evidence() -> None:
        record = [result.opinion, now_ms(), zlib.compress(text, 1)]
        db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, 1, ?)", record)
        rows = [(result.opinion, result.id, *picture) for picture in pictures().items()]
        db.executemany("INSERT INTO pictures VALUES (?, ?, ?, ?)", rows)

    if not known:
        within = [result.stream, result.place, result.number, fault_list(result)]
        row = [frame, result.opinion, now_ms(), *([None] * 4 if alone else within)]
        db.execute("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        _note_latest(db, result)
    if not alone:
        runs.follow(db, result, keep_evidence)
    elif result.alarms:
        keep_evidence()
        number = incidents.open_incident(db, result, result.alarms)
        incidents.close_incident(db, number, result.captured_ms)
    return not known


def _note_latest(db: Connection, result: Result) -> None:
    """A time in the future counts as now, or it would hide all later results."""
    message = result.alarms[0].message if result.alarms else ""
    times = min(result.captured_ms, now_ms()), now_ms()
    db.execute(
        """INSERT INTO cameras VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (name) DO UPDATE
           SET (captured_ms, noted_ms, frame_id, station, verdict, message)
             = (?2, ?3, ?4, ?5, ?6, ?7) WHERE captured_ms <= ?2""",
        [result.camera, *times, result.id, result.station, result.verdict, message],
    )
