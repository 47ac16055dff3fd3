"""The finished runs of a study, and the ways of slicing them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from linewatch_lab.study.file import Study
from linewatch_lab.study.trial import OVERALL, Outcome

CLASS = "class"  # an axis of any study that scores several


@dataclass(frozen=True)
class Run:
    levels: dict[str, str]
    repeat: int
    outcome: Outcome
    folder: Path


@dataclass(frozen=True)
class Results:
    study: Study
    runs: list[Run]
    failures: list[str]

    def levels(self, axis: str) -> list[str]:
        """Classes count only if a run tells them from others."""
        if axis == CLASS:
            names = (name for run in self.runs if len(run.outcome) > 2 for name in run.outcome)
            return [name for name in dict.fromkeys(names) if name != OVERALL]
        return list(dict.fromkeys(cell.levels[axis] for cell in self.study.cells))

    @property
    def varied(self) -> list[str]:
        return [axis for axis in (*self.study.axes, CLASS) if len(self.levels(axis)) > 1]

    def samples(self, figure: str, where: dict[str, str]) -> list[float]:
        """A value for each repeat: the mean over the cells with these levels."""
        by_repeat = defaultdict(list)
        for run in self.runs:
            row = run.outcome.get(where.get(CLASS, OVERALL), {})
            if figure in row and all(where.get(a, v) == v for a, v in run.levels.items()):
                by_repeat[run.repeat].append(row[figure])
        return [float(np.mean(values)) for values in by_repeat.values()]

    def table(self) -> list[list[str]]:
        """Headings, then a row for each cell: the score, and the other figures that it has."""
        study = self.study
        present = {key for run in self.runs for key in run.outcome[OVERALL]}
        if not any(run.outcome[OVERALL].get("unreadable") for run in self.runs):
            present.discard("unreadable")
        keys = [study.score, *(k for k in study.figures if k in present - {study.score})]
        return [[*study.axes, *(study.figures[key].title for key in keys)]] + [
            [*cell.levels.values(), *(spread(self.samples(key, cell.levels)) for key in keys)]
            for cell in study.cells
        ]

    def class_table(self, figure: str) -> list[list[str]]:
        """A row for each class and a column for each cell. Empty if no class has this figure."""
        cells = self.study.cells
        rows = [
            [name, *(spread(self.samples(figure, cell.levels | {CLASS: name})) for cell in cells)]
            for name in self.levels(CLASS)
            if self.samples(figure, {CLASS: name})
        ]
        return [[CLASS, *map(str, cells)], *rows] if rows else []


def number(value: float, like: float | None = None) -> str:
    """With three decimals, or fewer if `like` is large."""
    size = abs(value if like is None else like)
    return f"{value:.{3 if size <= 1 else 1 if size < 100 else 0}f}"


def spread(samples: list[float]) -> str:
    """The mean, and the standard deviation if there is more than one."""
    if not samples:
        return "-"
    mean = float(np.mean(samples))
    deviation = f" ± {number(float(np.std(samples, ddof=1)), mean)}" if len(samples) > 1 else ""
    return number(mean) + deviation
