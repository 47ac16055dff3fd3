"""Reading the tallies of one period."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from sqlite3 import Connection, Row
from typing import NamedTuple

import numpy as np

from linewatch.boxes import Floats
from linewatch.console.history.tallies import EDGES, Bins, unpacked

_MOST_STATIONS = 4


@dataclass(frozen=True)
class Lengths:
    """`bins` has a row for each bar of the period."""

    station: str
    label: str
    unit: str
    bins: Bins


class Feeder(NamedTuple):
    signature: int
    faults: int
    kinds: Counter[str]


def quantile(bins: Bins, share: float) -> float:
    """NaN if there are no lengths."""
    if not (total := bins.sum()):
        return float("nan")
    below = np.cumsum(bins)
    place = int(np.searchsorted(below, share * total))
    within = 1 - (below[place] - share * total) / bins[place]
    return float(EDGES[place] + within * (EDGES[place + 1] - EDGES[place]))


@dataclass(frozen=True)
class Trends:
    """An empty `camera` or `station` means all."""

    db: Connection
    starts_s: range
    camera: str = ""
    station: str = ""

    def _select(self, columns: str, table: str, rest: str, *values: object) -> list[Row]:
        return self.db.execute(
            f"""SELECT {columns} FROM {table} WHERE span_s = ? AND start_s BETWEEN ? AND ?
                AND ? IN ('', camera) AND ? IN ('', station) {rest}""",
            [
                *(self.starts_s.step, self.starts_s[0], self.starts_s[-1]),
                *(self.camera, self.station, *values),
            ],
        ).fetchall()

    def counts(self) -> Floats:
        """Frames, failed frames, unreadable frames and objects: a row each, by bar."""
        sums = np.zeros((4, len(self.starts_s)))
        columns = "start_s, sum(frames), sum(failed), sum(unreadable), sum(objects)"
        for start_s, *counts in self._select(columns, "tallies", "GROUP BY start_s"):
            sums[:, self.starts_s.index(start_s)] = counts
        return sums

    def names(self, column: str) -> list[str]:
        return [
            row[0] for row in self._select(f"DISTINCT {column}", "tallies", "ORDER BY 1 LIMIT 200")
        ]

    def lengths(self) -> list[Lengths]:
        """Of the commonest class of each of the busiest stations."""
        busiest: dict[str, Row] = {}
        for row in self._select(
            "station, label, unit", "lengths", "GROUP BY 1, 2, 3 ORDER BY sum(count) DESC"
        ):
            busiest.setdefault(row["station"], row)
        found = []
        for what in list(busiest.values())[:_MOST_STATIONS]:
            bins = np.zeros((len(self.starts_s), len(EDGES) - 1), np.int64)
            same = "AND (station, label, unit) = (?, ?, ?)"
            for start_s, blob in self._select("start_s, bins", "lengths", same, *what):
                bins[self.starts_s.index(start_s)] += unpacked(blob)
            found.append(Lengths(what["station"], what["label"], what["unit"], bins))
        return found

    def book_faults(self) -> dict[tuple[str, str], list[Feeder]]:
        """The worst first, for each camera and title, since each line has feeders of its own."""
        found: dict[tuple[str, str], dict[int, Counter[str]]] = defaultdict(
            lambda: defaultdict(Counter)
        )
        columns = "camera, station, signature, kind, sum(count)"
        for camera, station, signature, kind, count in self._select(
            columns, "book_faults", "GROUP BY 1, 2, 3, 4"
        ):
            found[camera, station][signature][kind] = count
        feeders = {
            key: sorted(
                (Feeder(number, kinds.total(), kinds) for number, kinds in faults.items()),
                key=lambda feeder: -feeder.faults,
            )
            for key, faults in found.items()
        }
        return dict(sorted(feeders.items(), key=lambda pair: -pair[1][0].faults)[:_MOST_STATIONS])
