"""Finding incidents. Every search walks an index, newest first, and stops when it has enough."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import NamedTuple

from linewatch.console.history.database import Database
from linewatch.console.history.incidents import Incident, tag_label

MOST_COUNTED = 1000


@dataclass(frozen=True)
class Search:
    """`review` may also be "ongoing". `before` is the last shown incident's time and number."""

    camera: str = ""
    kind: str = ""
    tag: str = ""
    review: str = ""
    since_ms: int = -(2**62)
    until_ms: int = 2**62
    before: tuple[int, int] = (2**62, 0)


class _Condition(NamedTuple):
    """Each has an index in the order of time."""

    table: str
    column: str
    value: object
    key: str = "number"


def newest(db: Connection, search: Search, count: int) -> list[Incident]:
    labels = [tag_label(search.tag)] * bool(search.tag.strip())
    labels += [f"kind:{search.kind}"] * bool(search.kind)
    conditions = [_Condition("labels", "label", label, "incident") for label in labels]
    status = {"(closed_ms IS NULL)": 1} if search.review == "ongoing" else {"review": search.review}
    columns = {"camera": search.camera, **status}
    conditions += [_Condition("incidents", *pair) for pair in columns.items() if pair[1]]
    span = [search.since_ms, min(search.until_ms, search.before[0])]

    def matches(each: _Condition) -> int:
        rows = f"SELECT 1 FROM {each.table} WHERE {each.column} = ? AND opened_ms BETWEEN ? AND ?"
        query = f"SELECT count(*) FROM ({rows} LIMIT 50000)"
        return int(db.execute(query, [each.value, *span]).fetchone()[0])

    if len(conditions) > 1:
        conditions.sort(key=matches)
    lead, *others = conditions or [_Condition("incidents", "1", 1)]
    query = f"""SELECT {lead.key} FROM {lead.table} lead WHERE {lead.column} = ?
                AND opened_ms BETWEEN ? AND ? AND (opened_ms, {lead.key}) < (?, ?)"""
    for other in others:
        query += f""" AND EXISTS (SELECT 1 FROM {other.table} WHERE {other.column} = ?
                      AND opened_ms = lead.opened_ms AND {other.key} = lead.{lead.key})"""
    query += f" ORDER BY opened_ms DESC, {lead.key} DESC LIMIT ?"
    rows = db.execute(
        f"SELECT * FROM incidents WHERE number IN ({query}) ORDER BY opened_ms DESC, number DESC",
        [lead.value, *span, *search.before, *(other.value for other in others), count],
    )
    return [Incident.of(row) for row in rows]


def every(database: Database, search: Search) -> Iterator[list[Incident]]:
    """In batches, with no transaction held between them."""
    while True:
        with database.reading() as db:
            batch = newest(db, search, 500)
        if not batch:
            return
        yield batch
        search = replace(search, before=(batch[-1].opened_ms, batch[-1].number))


def waiting(db: Connection) -> tuple[int, Incident | None]:
    """How many are not acknowledged, up to MOST_COUNTED, and the one that came last."""
    new = "FROM incidents INDEXED BY incidents_by_arrival WHERE review = 'new'"
    (count,) = db.execute(f"SELECT count(*) FROM (SELECT 1 {new} LIMIT {MOST_COUNTED})").fetchone()
    row = db.execute(f"SELECT * {new} ORDER BY number DESC LIMIT 1").fetchone()
    return count, Incident.of(row) if row else None


def waiting_by_camera(db: Connection) -> dict[str, int]:
    """Among the latest MOST_COUNTED."""
    new = "SELECT camera FROM incidents WHERE review = 'new' ORDER BY number DESC LIMIT ?"
    query = f"SELECT camera, count(*) FROM ({new}) GROUP BY camera"
    return dict(db.execute(query, [MOST_COUNTED]).fetchall())


def ongoing(db: Connection) -> int:
    """How many are acknowledged, but not over."""
    query = """SELECT count(*) FROM incidents INDEXED BY open_incidents
               WHERE (closed_ms IS NULL) = 1 AND review = 'acknowledged'"""
    return int(db.execute(query).fetchone()[0])


def kinds(db: Connection) -> list[str]:
    found = ["kind:"]
    following = "SELECT min(label) FROM labels WHERE label > ? AND label < 'kind;'"
    while label := db.execute(following, found[-1:]).fetchone()[0]:
        found.append(label)
    return [label.removeprefix("kind:") for label in found[1:]]


def cameras(db: Connection, most: int = 200) -> list[str]:
    """Those that have an incident or a result."""
    latest = "SELECT name FROM cameras ORDER BY noted_ms DESC LIMIT ?"
    found = [""]
    following = "SELECT min(camera) FROM incidents WHERE camera > ?"
    while len(found) <= most and (name := db.execute(following, found[-1:]).fetchone()[0]):
        found.append(name)
    return sorted({*found, *(row[0] for row in db.execute(latest, [most]))} - {""})
