"""Charts laid out for drawing. Places are percentages of the plot, from its top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from linewatch.boxes import Floats

Ticks = list[tuple[float, str]]


def round_values(low: float, high: float, most: int, least_step: float = 0) -> Floats:
    """Evenly spaced round values that reach from `low` to `high`.

    >>> round_values(0.3, 7, 4).tolist()
    [0.0, 2.0, 4.0, 6.0, 8.0]
    """
    rough = max((high - low) / most, least_step) or 1
    decade = 10 ** np.floor(np.log10(rough))
    step = next(decade * size for size in (1, 2, 5, 10) if decade * size >= rough)
    first = np.floor(low / step)
    return np.arange(first, max(np.ceil(high / step), first + 1) + 1) * float(step)


@dataclass(frozen=True)
class Bar:
    style: str
    left: float
    top: float
    width: float
    height: float
    title: str


@dataclass
class Chart:
    """`levels` are the values of its grid lines, from the bottom."""

    levels: Floats
    x_ticks: Ticks
    unit: str = ""
    bars: list[Bar] = field(default_factory=list)
    paths: list[tuple[str, str]] = field(default_factory=list)

    @property
    def y_ticks(self) -> Ticks:
        places = self._y(self.levels).tolist()
        return [
            (y, f"{level:,.10g}{self.unit}") for y, level in zip(places, self.levels, strict=True)
        ]

    def _y(self, values: Floats) -> Floats:
        return np.asarray(100 * (self.levels[-1] - values) / np.ptp(self.levels)).round(2)

    def add_bars(self, style: str, low: Floats, high: Floats, titles: Sequence[str]) -> None:
        """Empty bars and NaN are left out."""
        slot, tops, bottoms = 100 / len(high), self._y(high), self._y(low)
        for index in np.flatnonzero(high > low).tolist():
            height = max(bottoms[index] - tops[index], 1)  # one reject must show
            box = slot * (index + 0.1), bottoms[index] - height, slot * 0.8, height
            left, top, width, height = (round(float(value), 2) for value in box)
            self.bars.append(Bar(style, left, top, width, height, titles[index]))

    def add_line(self, style: str, values: Floats) -> None:
        """It breaks at NaN. A lone point shows as a dot."""
        steps, joined = [], False
        for index, y in enumerate(self._y(values).tolist()):
            if not np.isnan(y):
                point = f"{100 * (index + 0.5) / len(values):.2f},{y}"
                steps.append(f"L{point}" if joined else f"M{point}h0.01")
            joined = not np.isnan(y)
        self.paths.append((style, "".join(steps)))
