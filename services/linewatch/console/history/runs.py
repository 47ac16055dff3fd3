"""From the frames of a continuous view to incidents, in whatever order the frames arrive.

A run is one fault, from frame to frame. Two sightings are of one run unless QUIET_FRAMES that we
know of lie between them without it. So a frame that is still on its way never opens an incident
too many, and when late frames show that the fault had gone meanwhile, the run is split.
The runs that begin in one frame make one incident, which closes when they have all ended.
"""

import math
from collections.abc import Sequence
from sqlite3 import Connection, Row

from linewatch.console.history.database import now_ms
from linewatch.console.history.incidents import close_incident, move_start, open_incident, record_of
from linewatch.console.messages import Finding, Result

QUIET_FRAMES = 10
# A run ends when nothing was heard of it for this long, or for three frames of a slower camera.
PATIENCE_MS = 30_000


def fault_list(result: Result) -> str:
    """Spaces stand at both ends, so that one fault is found as ` name `."""
    return f" {' '.join(result.faults)} " if result.faults else ""


def may_open(db: Connection, result: Result) -> bool:
    """Whether this frame can ever be the first of an incident."""
    before = _neighbours(db, result.stream, result.place, -1, 1)
    follows = before and before[0]["sequence"] >= result.number - 1
    return not follows or any(_distance(before, fault) is None for fault in result.faults)


def follow(db: Connection, result: Result) -> None:
    """Take in a frame that has just been added to `results`."""
    stream, place = result.stream, result.place
    spanning = "SELECT * FROM runs WHERE stream = ? AND last > ? AND first < ?"
    gaps = [
        r for r in db.execute(spanning, [stream, place, place]) if r["fault"] not in result.faults
    ]
    if result.faults or gaps:
        before, after = (_neighbours(db, stream, place, way) for way in (-1, 1))
        for run in gaps:
            _split_if_quiet(db, run, before, after)
        known = _places_in_view(db, result)
        if fresh := [f for f in result.faults if not _extend(db, result, f, before, after)]:
            number = open_incident(db, result, _newcomers(result, fresh, known))
            for fault in fresh:
                db.execute(
                    "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, 1, ?, ?, ?, 0)",
                    [number, stream, fault, place, place, *_whereabouts(result, fault)],
                )
    for run in db.execute("SELECT * FROM runs WHERE stream = ? AND NOT ended", [stream]).fetchall():
        if run["fault"] in result.faults and run["last"] == place:
            continue
        since = _neighbours(db, stream, run["last"] - 1, 1, QUIET_FRAMES + 1)
        if len(since) > QUIET_FRAMES == since[-1]["sequence"] - since[0]["sequence"]:
            _end(db, run)  # none of these frames is still on its way


def end_silent(db: Connection, listening_since_ms: int) -> None:
    """End the runs whose camera has stopped, or whose next frames were lost."""
    for run in db.execute("SELECT * FROM runs INDEXED BY open_runs WHERE NOT ended").fetchall():
        earlier = _neighbours(db, run["stream"], run["last"], -1, 1)
        interval_ms = (run["last"] - earlier[0]["place"]) // 1000 if earlier else 0
        patience_ms = min(max(PATIENCE_MS, 3 * interval_ms), 100 * PATIENCE_MS)
        if now_ms() - max(run["noted_ms"], listening_since_ms) > patience_ms:
            _end(db, run)


def end_all(db: Connection) -> None:
    for run in db.execute("SELECT * FROM runs WHERE NOT ended").fetchall():
        _end(db, run)


def _neighbours(
    db: Connection, stream: int | None, place: int, way: int, count: int = QUIET_FRAMES
) -> list[Row]:
    """The frames before (-1) or after (1) a place, nearest first."""
    side, order = (">", "ASC") if way > 0 else ("<", "DESC")
    query = (
        f"SELECT * FROM results WHERE stream = ? AND place {side} ? ORDER BY place {order} LIMIT ?"
    )
    return db.execute(query, [stream, place, count]).fetchall()


def _distance(frames: Sequence[Row], fault: str) -> int | None:
    return next((i for i, frame in enumerate(frames) if f" {fault} " in frame["faults"]), None)


def _whereabouts(result: Result, fault: str) -> tuple[float | None, float | None, int]:
    return *result.centre(result.faults[fault]), now_ms()


def _extend(db: Connection, result: Result, fault: str, *sides: Sequence[Row]) -> bool:
    place = result.place
    for frames in sides:
        if (distance := _distance(frames, fault)) is None:
            continue
        run = db.execute(
            """SELECT * FROM runs WHERE stream = ? AND fault = ? AND last >= ?3 AND first <= ?3
               ORDER BY last LIMIT 1""",
            [result.stream, fault, frames[distance]["place"]],
        ).fetchone()
        if not run or (run["ended"] and place > run["last"]):
            continue
        db.execute(
            """UPDATE runs SET first = min(first, ?1), last = max(last, ?1), frames = frames + 1,
                   x_px = ?2, y_px = ?3, noted_ms = ?4 WHERE number = ?5""",
            [place, *_whereabouts(result, fault), run["number"]],
        )
        if place < run["first"]:
            move_start(db, run["incident"], result.captured_ms)
        _sum_up(db, run["incident"])
        return True
    return False


def _places_in_view(db: Connection, result: Result) -> list[tuple[float, float]]:
    query = "SELECT x_px, y_px FROM runs WHERE stream = ? AND NOT ended AND x_px IS NOT NULL"
    return [(x, y) for x, y in db.execute(query, [result.stream])]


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

    chosen: list[Finding] = []
    for fault in fresh:
        like = result.faults[fault]
        alike = (a for a in result.alarms if (a.kind, a.signature) == (like.kind, like.signature))
        chosen.append(min((a for a in [like, *alike] if a not in chosen), key=nearness))
    return chosen


def _split_if_quiet(db: Connection, run: Row, before: list[Row], after: list[Row]) -> None:
    fault = run["fault"]
    back, ahead = _distance(before, fault), _distance(after, fault)
    if back is None or ahead is None or back + 1 + ahead < QUIET_FRAMES:
        return
    if not (record := record_of(db, after[ahead]["opinion"])):
        return
    result = Result.model_validate_json(record)
    number = open_incident(db, result, _reappearing(db, result, fault))
    (frames,) = db.execute(
        """SELECT count(*) FROM results
           WHERE stream = ? AND place BETWEEN ? AND ? AND instr(faults, ?)""",
        [run["stream"], result.place, run["last"], f" {fault} "],
    ).fetchone()
    db.execute(
        """INSERT INTO runs SELECT NULL, ?, stream, fault, ?, last, ?, x_px, y_px, noted_ms, ended
           FROM runs WHERE number = ?""",
        [number, result.place, frames, run["number"]],
    )
    shortening = "UPDATE runs SET last = ?, frames = frames - ?, ended = 1 WHERE number = ?"
    db.execute(shortening, [before[back]["place"], frames, run["number"]])
    _sum_up(db, run["incident"])
    _sum_up(db, number)


def _reappearing(db: Connection, result: Result, fault: str) -> list[Finding]:
    """The alarms of this frame that the frames before it did not have."""
    before = _neighbours(db, result.stream, result.place, -1)
    return _newcomers(
        result, [f for f in result.faults if f == fault or _distance(before, f) is None]
    )


def _end(db: Connection, run: Row) -> None:
    db.execute("UPDATE runs SET ended = 1 WHERE number = ?", [run["number"]])
    _sum_up(db, run["incident"])


def _sum_up(db: Connection, incident: int) -> None:
    frames, last, ended = db.execute(
        "SELECT max(frames), max(last), min(ended) FROM runs WHERE incident = ?", [incident]
    ).fetchone()
    db.execute(
        "UPDATE incidents SET frames = ?, closed_ms = iif(closed_ms, ?, NULL) WHERE number = ?",
        [frames, last // 1000, incident],
    )
    if ended:
        close_incident(db, incident, last // 1000)
