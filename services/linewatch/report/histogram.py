"""The histogram of a frame's lengths, laid out for drawing. Places are shares of the plot."""

from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats

_BINS = 48
# Lengths past this many limits share the last bar, or one long rod would squeeze all the rest.
_SHOWN_LIMITS = 2


@dataclass(frozen=True)
class Bar:
    left: float
    height: float
    count: int
    span: str
    over: bool


@dataclass(frozen=True)
class Histogram:
    bars: list[Bar]
    ticks: list[tuple[float, str]]
    limit: float | None
    limit_at: float | None
    bar_width: float = 1 / _BINS


def histogram(lengths: Floats, limit: float | None) -> Histogram:
    """Heights are logarithmic, so that one object shows beside a thousand."""
    # The limit falls on an edge between bars, so that no bar is partly over it.
    top = _SHOWN_LIMITS * limit if limit else float(lengths.max()) * 1.2
    if limit and limit > 2 * lengths.max():
        top = limit * _BINS / (_BINS - 4)
    counts, edges = np.histogram(np.minimum(lengths, top), _BINS, (0, top))
    heights = np.log1p(counts) / np.log1p(counts.max())
    bars = [
        Bar(
            index / _BINS,
            float(heights[index]),
            int(counts[index]),
            f"{edges[index]:.1f} "
            + ("or more" if index == _BINS - 1 else f"to {edges[index + 1]:.1f}"),
            over=bool(limit and edges[index + 1] > limit * 1.001),
        )
        for index in np.flatnonzero(counts).tolist()
    ]
    decade = 10 ** np.floor(np.log10(top / 8))
    step = next(decade * size for size in (1, 2, 5, 10) if top / (decade * size) <= 8)
    ticks = [(value / top, f"{value:g}") for value in np.arange(0, top * 0.95, step)]
    if lengths.max() > top:
        ticks.append((1 - 0.5 / _BINS, "more"))
    return Histogram(bars, ticks, limit, limit / top if limit else None)
