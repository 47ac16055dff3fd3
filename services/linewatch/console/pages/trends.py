"""Trends: rejects, counts, lengths and their drift, and faults by signature."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from linewatch.boxes import Floats
from linewatch.console.history.database import now_ms
from linewatch.console.history.incidents import moment
from linewatch.console.history.tallies import EDGES, PERIODS, Period
from linewatch.console.history.trends import Lengths, Trends, quantile
from linewatch.console.pages.charts import Chart, Ticks, round_values
from linewatch.console.pages.filters import Text
from linewatch.console.pages.rendering import Running, page, zone_of
from linewatch.console.pages.words import Clock, number
from linewatch.errors import LinewatchError, suggestion

_HISTOGRAM_BARS = 40
Name = Annotated[Text, Query()]
router = APIRouter()


@dataclass(frozen=True)
class TimeAxis:
    ticks: Ticks
    names: list[str]

    def titles(self, values: Floats, unit: str) -> list[str]:
        return [f"{n}: {number(v)}{unit}" for n, v in zip(self.names, values, strict=True)]


@router.get("/trends")
def trends(
    request: Request, console: Running, period: Name = "8h", camera: Name = "", station: Name = ""
) -> Response:
    if period not in PERIODS:
        raise LinewatchError(f"There is no period '{period}'. {suggestion(period, PERIODS)}")
    starts_s = PERIODS[period].starts_s()
    axis = _time_axis(PERIODS[period], starts_s, Clock(zone_of(request), now_ms()))
    with console.history.database.reading() as db:
        chosen, everything = Trends(db, starts_s, camera, station), Trends(db, starts_s)
        values = _counts(chosen.counts(), axis) | {
            "lengths": [_lengths(each, axis) for each in chosen.lengths()],
            "book_faults": chosen.book_faults(),
            "cameras": everything.names("camera"),
            "stations": everything.names("station"),
        }
    choice = {"periods": PERIODS, "period": period, "camera": camera, "station": station}
    return page(request, "trends.html", **choice, **values)


def _time_axis(period: Period, starts_s: range, clock: Clock) -> TimeAxis:
    """Ticks fall on round times of the reader's zone."""
    pattern = "%H:%M" if period.tick_s < 86_400 else "%d %b"
    offset = moment(clock.now_ms).astimezone(clock.zone).utcoffset()
    ahead_s, length_s = int(offset.total_seconds()) if offset else 0, period.span_s * period.bars
    first_s = starts_s[0] - (starts_s[0] + ahead_s) % period.tick_s
    ticks = [
        (round(place, 2), clock.written(time_s * 1000, pattern))
        for time_s in range(first_s, starts_s[0] + length_s, period.tick_s)
        if 0 <= (place := 100 * (time_s - starts_s[0]) / length_s) < 97
    ]
    names = "%H:%M" if period.tick_s < 6 * 3600 else "%d %b %H:%M"
    return TimeAxis(ticks, [clock.written(start_s * 1000, names) for start_s in starts_s])


def _counts(counts: Floats, axis: TimeAxis) -> dict[str, Any]:
    frames, failed, unreadable, objects = counts
    zero, some = np.zeros_like(frames), np.maximum(frames, 1)
    failed_share, unreadable_share = 100 * failed / some, 100 * unreadable / some
    both = failed_share + unreadable_share
    rejects = Chart(round_values(0, both.max(), 4, 0.1), axis.ticks, "%")
    rejects.add_bars("fail", zero, failed_share, axis.titles(failed_share, "% failed"))
    titles = axis.titles(unreadable_share, "% unreadable")
    rejects.add_bars("unreadable", failed_share, both, titles)
    inspected = Chart(round_values(0, frames.max(), 4, 1), axis.ticks)
    inspected.add_bars("plain", zero, frames, axis.titles(frames, " frames"))
    each = objects / np.where(frames > unreadable, frames - unreadable, np.nan)
    in_view = Chart(round_values(0, np.nan_to_num(each).max(), 4, 1), axis.ticks)
    in_view.add_bars("plain", zero, each, axis.titles(each, " objects"))
    charts = {"rejects": rejects, "inspected": inspected, "in_view": in_view}
    totals = counts.sum(axis=1).astype(int).tolist()
    return charts | dict(zip(("frames", "failed", "unreadable", "objects"), totals, strict=True))


def _lengths(lengths: Lengths, axis: TimeAxis) -> dict[str, Any]:
    """The drift is from the first quarter of the bars with lengths to the last quarter."""
    bins = lengths.bins
    filled = np.flatnonzero(bins.sum(axis=1))
    quarter = max(len(filled) // 4, 1)
    first, last = bins[filled[:quarter]].sum(axis=0), bins[filled[-quarter:]].sum(axis=0)
    low, median, high = (np.array([quantile(b, share) for b in bins]) for share in (0.1, 0.5, 0.9))
    drift = Chart(round_values(np.nanmin(low), np.nanmax(high), 4), axis.ticks)
    drift.add_bars("band", low, high, axis.titles(median, f" {lengths.unit}"))
    drift.add_line("median", median)

    whole = bins.sum(axis=0)
    marks = round_values(quantile(whole, 0.002) * 0.95, quantile(whole, 0.998) * 1.05, 6)
    edges = np.linspace(marks[0], marks[-1], _HISTOGRAM_BARS + 1)
    early, late = (
        100 * np.diff(np.interp(edges, EDGES[1:], np.cumsum(part))) / part.sum()
        for part in (first, last)
    )
    ticks = [(100 * index / (len(marks) - 1), f"{mark:.6g}") for index, mark in enumerate(marks)]
    spread = Chart(round_values(0, max(early.max(), late.max()), 4), ticks[:-1], "%")
    names = [f"from {number(edge)} {lengths.unit}" for edge in edges[:-1]]
    spread.add_bars("plain", late * 0, late, TimeAxis([], names).titles(late, "%"))
    now, before = quantile(last, 0.5), quantile(first, 0.5)
    if len(filled) > 1:
        spread.add_line("earlier", early)
    change = 100 * (now / before - 1) if len(filled) > 1 else None
    times = {"began": axis.names[filled[0]], "lately": axis.names[filled[-quarter]]}
    return times | {
        "of": lengths,
        "median": now,
        "change": change,
        "drift": drift,
        "spread": spread,
    }
