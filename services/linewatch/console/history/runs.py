"""From the frames of a continuous view to incidents, in whatever order the frames arrive.

A run is one fault, from frame to frame. Two sightings are of one run unless frames that we have
show that the fault had gone between them. So a frame that is still on its way never opens an
incident too many, and when late frames show a quiet time after all, the run is split.
The runs that begin in one frame make one incident, which closes when they have all ended.
"""

import math
from collections.abc import Callable, Sequence
from sqlite3 import Connection, Row

from linewatch.console.history.database import now_ms
from linewatch.console.history.incidents import close_incident, move_start, open_incident, record_of
from linewatch.console.history.stream import QUIET_FRAMES, Around, in_a_row, neighbours
from linewatch.console.messages import Finding, Result

# A run ends when nothing was heard of it for this long, or for three frames of a slower camera.
PATIENCE_MS = 30_000
_GONE, _UNHEARD = 1, 2  # why a run has ended


def follow(db: Connection, result: Result, keep_evidence: Callable[[], None]) -> None:
    """Take in a frame that has just been added to `results`."""
    stream, place, around = result.stream, result.place, Around(db, result)
    spanning = "SELECT * FROM runs WHERE stream = ? AND last > ? AND first < ?"
    for run in db.execute(spanning, [stream, place, place]).fetchall():
        if run["fault"] not in result.faults and (pair := around.parted(run["fault"])):
            _split(db, run, *pair)
    going_on = db.execute("SELECT * FROM runs WHERE stream = ? AND NOT ended", [stream]).fetchall()
    fresh = [fault for fault in result.faults if not _extend(around, fault)]
    if fresh or (result.faults and around.may_open()):
        keep_evidence()
    if fresh:
        known = [(run["x_px"], run["y_px"]) for run in going_on if run["x_px"] is not None]
        number = open_incident(db, result, _newcomers(result, fresh, known))
        db.executemany(
            "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, 1, ?, ?, ?, 0)",
            ([number, stream, f, place, place, place, *_whereabouts(result, f)] for f in fresh),
        )
    for run in db.execute("SELECT * FROM runs WHERE stream = ? AND NOT ended", [stream]).fetchall():
        since = neighbours(db, stream, run["last"] - 1, QUIET_FRAMES + 1)
        if in_a_row([frame["sequence"] for frame in since], QUIET_FRAMES + 1):
            _end(db, run, _GONE)


def end_silent(db: Connection, listening_since_ms: int) -> None:
    """End the runs whose camera has stopped, or whose next frames were lost."""
    for run in db.execute("SELECT * FROM runs INDEXED BY open_runs WHERE NOT ended").fetchall():
        earlier = neighbours(db, run["stream"], run["last"], -1)
        interval_ms = (run["last"] - earlier[0]["place"]) // 1000 if earlier else 0
        patience_ms = min(max(PATIENCE_MS, 3 * interval_ms), 100 * PATIENCE_MS)
        if now_ms() - max(run["noted_ms"], listening_since_ms) > patience_ms:
            _end(db, run, _UNHEARD)


def end_all(db: Connection) -> None:
    for run in db.execute("SELECT * FROM runs WHERE NOT ended").fetchall():
        _end(db, run, _UNHEARD)


def _whereabouts(result: Result, fault: str) -> tuple[float | None, float | None, int]:
    x_px, y_px = result.centre(result.faults[fault])
    return x_px, y_px, now_ms()


def _extend(around: Around, fault: str) -> bool:
    db, result, place = around.db, around.result, around.result.place
    for side in (around.before, around.after):
        if not (sighting := around.sighting(fault, side)):
            continue
        run = db.execute(
            """SELECT * FROM runs WHERE stream = ?1 AND fault = ?2 AND last >= ?3 AND first <= ?3
               ORDER BY last LIMIT 1""",
            [result.stream, fault, sighting["place"]],
        ).fetchone()
        if not run or (run["ended"] == _UNHEARD and place > run["last"]):
            continue
        db.execute(
            """UPDATE runs SET first = min(first, ?1), last = max(last, ?1), frames = frames + 1,
                   x_px = ?2, y_px = ?3, noted_ms = ?4 WHERE number = ?5""",
            [place, *_whereabouts(result, fault), run["number"]],
        )
        _sum_up(db, run["incident"])
        return True
    return False


def _newcomers(
    result: Result, fresh: Sequence[str], known: Sequence[tuple[float, float]] = ()
) -> list[Finding]:
    """The alarms that are new. Of several alike, those are the furthest from the known ones."""
    if len(fresh) == len(result.faults):
        return result.alarms

    def nearness(alarm: Finding) -> float:
        x, y = result.centre(alarm)
        if x is None or y is None:
            return 0
        return -min((math.dist((x, y), place) for place in known), default=0)

    chosen: dict[str, Finding] = {}
    for like in (result.faults[fault] for fault in fresh):
        alike = (a for a in result.alarms if (a.kind, a.signature) == (like.kind, like.signature))
        furthest = min(
            (a for a in [like, *alike] if a.id not in chosen), key=nearness, default=like
        )
        chosen[furthest.id] = furthest
    return list(chosen.values())


def _split(db: Connection, run: Row, earlier: Row, later: Row) -> None:
    """The incident keeps the part that its evidence is from, and the other part opens one."""
    parts = [(run["first"], earlier["place"], _GONE), (later["place"], run["last"], run["ended"])]
    kept, parted = parts if run["shown"] <= earlier["place"] else parts[::-1]
    (opening,) = neighbours(db, run["stream"], parted[0] - 1, 1)
    if opening["place"] != parted[0] or not (record := record_of(db, opening["opinion"])):
        return  # it has expired
    again = Around(db, result := Result.model_validate_json(record))
    fresh = [f for f in result.faults if f == run["fault"] or not again.sighting(f, again.before)]
    number = open_incident(db, result, _newcomers(result, fresh))
    (frames,) = db.execute(
        """SELECT count(*) FROM results
           WHERE stream = ? AND place BETWEEN ? AND ? AND instr(faults, ?)""",
        [run["stream"], *parted[:2], f" {run['fault']} "],
    ).fetchone()
    db.execute(
        """INSERT INTO runs SELECT NULL, ?4, stream, fault, ?1, ?2, ?1, ?5, x_px, y_px, noted_ms, ?3
           FROM runs WHERE number = ?6""",
        [*parted, number, frames, run["number"]],
    )
    db.execute(
        "UPDATE runs SET first = ?, last = ?, ended = ?, frames = frames - ? WHERE number = ?",
        [*kept, frames, run["number"]],
    )
    _sum_up(db, run["incident"])
    _sum_up(db, number)


def _end(db: Connection, run: Row, why: int) -> None:
    db.execute("UPDATE runs SET ended = ? WHERE number = ?", [why, run["number"]])
    _sum_up(db, run["incident"])


def _sum_up(db: Connection, incident: int) -> None:
    frames, first, last, ended = db.execute(
        "SELECT max(frames), min(first), max(last), min(ended) FROM runs WHERE incident = ?",
        [incident],
    ).fetchone()
    db.execute(
        "UPDATE incidents SET frames = ?, closed_ms = iif(closed_ms, ?, NULL) WHERE number = ?",
        [frames, last // 1000, incident],
    )
    move_start(db, incident, first // 1000)
    if ended:
        close_incident(db, incident, last // 1000)
