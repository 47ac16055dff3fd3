"""Forgetting, by age and by size. SQLite reuses the freed pages, so the file stops growing."""

import logging
from dataclasses import dataclass
from sqlite3 import Connection

from linewatch.console.history.database import now_ms
from linewatch.console.history.tallies import PERIODS

_DAY_MS = 86_400_000
_SPARE_RECORD_MS = 600_000
_RESULT_BYTES = 120  # at most, with the indexes
_EVENT_BYTES = 1000
_SLICE = 200
_MOST_CAMERAS = 2000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retention:
    result_days: int = 7
    incident_days: int = 90
    max_mb: float = 2000


def used_mb(db: Connection) -> float:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return float((pages - free) * size / 1e6)


def forget_some(db: Connection, limits: Retention) -> bool:
    """Whether to call it again. One call is short, so that an alarm never waits long."""
    before, now = db.total_changes, now_ms()
    most_results = int(limits.max_mb * 1e6 / 3 / _RESULT_BYTES)
    db.execute(
        """DELETE FROM results WHERE rowid < (SELECT min(rowid) FROM results) + ?
           AND (noted_ms < ? OR rowid <= (SELECT max(rowid) FROM results) - ?)""",
        [10 * _SLICE, now - limits.result_days * _DAY_MS, most_results],
    )
    expired_ms = now - limits.incident_days * _DAY_MS
    db.execute(
        """DELETE FROM incidents WHERE noted_ms < ? AND number IN
           (SELECT number FROM incidents WHERE closed_ms IS NOT NULL ORDER BY number LIMIT ?)""",
        [expired_ms, _SLICE],
    )
    db.execute("DELETE FROM records WHERE spare AND noted_ms < ?", [now - _SPARE_RECORD_MS])
    db.execute(
        """DELETE FROM cameras WHERE noted_ms < max(?, coalesce(
           (SELECT noted_ms FROM cameras ORDER BY noted_ms DESC LIMIT 1 OFFSET ?), 0))""",
        [expired_ms, _MOST_CAMERAS],
    )
    for period in PERIODS.values():
        for table in ("tallies", "lengths", "book_faults"):
            query = f"DELETE FROM {table} WHERE span_s = ? AND start_s < ?"
            db.execute(query, [period.span_s, period.starts_s().start])
    most_events = int(limits.max_mb * 1e6 / 4 / _EVENT_BYTES)
    unsent = "DELETE FROM outbox WHERE number <= (SELECT max(number) FROM outbox) - ?"
    if lost := db.execute(unsent, [most_events]).rowcount:
        log.error("Dropped %d incident events that could not be published, for lack of room", lost)
    if used_mb(db) > limits.max_mb:
        any(db.execute(query).rowcount for query in _FOR_ROOM)
    return db.total_changes > before


# The least valuable first. Frames marked false are training data, and go last.
_FOR_ROOM = (
    "DELETE FROM records WHERE opinion IN"
    " (SELECT opinion FROM records WHERE spare ORDER BY noted_ms LIMIT 20)",
    """DELETE FROM pictures WHERE rowid IN (SELECT rowid FROM pictures WHERE NOT EXISTS
           (SELECT 1 FROM incidents INDEXED BY incidents_by_record
            WHERE opinion = pictures.opinion AND review = 'false')
       AND rowid < (SELECT max(rowid) FROM pictures) - 20 ORDER BY rowid LIMIT 10)""",
    *(
        f"""DELETE FROM incidents WHERE number IN (SELECT number FROM incidents
            WHERE closed_ms IS NOT NULL AND {which} ORDER BY number LIMIT 20)"""
        for which in ("review != 'false'", "review = 'false'")
    ),
)
