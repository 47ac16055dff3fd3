"""Sums that are kept up as results arrive, so that a trend never reads the results themselves."""

import zlib
from collections import Counter
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from linewatch.console.history.database import now_ms
from linewatch.console.messages import Result


@dataclass(frozen=True)
class Period:
    name: str
    span_s: int
    bars: int
    tick_s: int

    def starts_s(self) -> range:
        """Of its bars. The last is still filling."""
        last = now_ms() // 1000 // self.span_s * self.span_s
        return range(last - (self.bars - 1) * self.span_s, last + 1, self.span_s)


PERIODS = {
    "1h": Period("1 hour", 60, 60, 900),
    "8h": Period("8 hours", 600, 48, 2 * 3600),
    "24h": Period("24 hours", 1800, 48, 6 * 3600),
    "7d": Period("7 days", 3 * 3600, 56, 2 * 86_400),
    "30d": Period("30 days", 12 * 3600, 60, 7 * 86_400),
}
MOST_TALLIED = 200
# Each bin is 1% wider than the one before, whatever the unit.
EDGES = np.geomspace(0.05, 20_000, 1297)
Bins = NDArray[np.int64]


def unpacked(blob: bytes) -> Bins:
    return np.frombuffer(zlib.decompress(blob), "<i8")


class Tallies:
    """Gathers a batch of results, and then writes each sum once."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._verdicts: dict[tuple[object, ...], Counter[str]] = {}
        self._lengths: dict[tuple[object, ...], Bins] = {}
        self._faults: Counter[tuple[object, ...]] = Counter()
        self._starts = [period.starts_s() for period in PERIODS.values()]
        longest = self._starts[-1]
        query = "SELECT camera, station FROM tallies WHERE span_s = ? AND start_s = ?"
        self._names = {tuple(row) for row in db.execute(query, [longest.step, longest[-1]])}

    def add(self, result: Result) -> None:
        lengths, names = _lengths(result), (result.camera, result.station)
        if names not in self._names and len(self._names) >= MOST_TALLIED:
            names = "(others)", result.station
        self._names.add(names)
        for starts in self._starts:
            start_s = result.captured_ms // 1000 // starts.step * starts.step
            if start_s < starts.start:
                continue
            # A camera whose clock is ahead counts as now.
            key = starts.step, min(start_s, starts[-1]), *names
            sums = self._verdicts.setdefault(key, Counter())
            sums.update({"frames": 1, result.verdict: 1, "objects": len(result.objects)})
            if lengths:
                what, bins = key + lengths[:2], lengths[2]
                self._lengths[what] = self._lengths[what] + bins if what in self._lengths else bins
            # Another title's book says nothing of a feeder.
            blamed = (a for a in result.alarms if a.signature and not a.cause)
            self._faults.update((*key, alarm.signature, alarm.kind) for alarm in blamed)

    def write(self) -> None:
        db = self._db
        db.executemany(
            """INSERT INTO tallies VALUES (?, ?, ?, ?, ?5, ?6, ?7, ?8)
               ON CONFLICT (span_s, start_s, camera, station) DO UPDATE SET
                   frames = frames + ?5, failed = failed + ?6,
                   unreadable = unreadable + ?7, objects = objects + ?8""",
            (
                (*key, sums["frames"], sums["fail"], sums["unreadable"], sums["objects"])
                for key, sums in self._verdicts.items()
            ),
        )
        db.executemany(
            """INSERT INTO book_faults VALUES (?, ?, ?, ?, ?, ?, ?7)
               ON CONFLICT (span_s, start_s, camera, station, signature, kind)
               DO UPDATE SET count = count + ?7""",
            ((*key, count) for key, count in self._faults.items()),
        )
        for key, added in self._lengths.items():
            held = db.execute(
                """SELECT bins FROM lengths
                   WHERE (span_s, start_s, camera, station, label, unit) = (?, ?, ?, ?, ?, ?)""",
                key,
            ).fetchone()
            bins = added + unpacked(held[0]) if held else added
            packed = zlib.compress(bins.astype("<i8").tobytes(), 1)
            row = [*key, int(bins.sum()), packed]
            db.execute("REPLACE INTO lengths VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def _lengths(result: Result) -> tuple[str, str, Bins] | None:
    """Of the whole objects of the frame's commonest class."""
    whole = [found for found in result.objects if not found["length_is_lower_bound"]]
    if result.book or not whole:
        return None
    ((label, _),) = Counter(found["label"] for found in whole).most_common(1)
    unit = "px" if whole[0]["length_mm"] is None else "mm"
    lengths = [f["length_mm"] or f["length_px"] for f in whole if f["label"] == label]
    places = (np.searchsorted(EDGES, lengths) - 1).clip(0, len(EDGES) - 2)
    return label, unit, np.bincount(places, minlength=len(EDGES) - 1)
