"""The score along each axis of a study."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from linewatch_lab.study.results import CLASS, Results

_MAX_SERIES = 6


@mpl.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def plot(results: Results, axis: str, path: Path) -> None:
    """A small dot for each repeat, and their mean with a standard deviation either way.

    The first other axis that has few levels gives the colours.
    """
    study, levels = results.study, results.levels(axis)
    others = [a for a in results.varied if a not in {axis, CLASS}]
    by = next((a for a in others if len(results.levels(a)) <= _MAX_SERIES), None)
    series = [{by: level} for level in results.levels(by)] if by else [{}]
    height = min(1.4 + len(levels) * (0.22 + 0.08 * len(series)), 60)
    figure = Figure((7.5, height), layout="constrained")
    axes = figure.subplots()
    for index, where in enumerate(series):
        offset, colour = 0.6 * ((index + 0.5) / len(series) - 0.5), f"C{index}"
        axes.plot([], [], "o", color=colour, label=" ".join(*where.items()) if where else None)
        for row, level in enumerate(levels):
            if values := results.samples(study.score, where | {axis: level}):
                deviation = np.std(values, ddof=1) if len(values) > 1 else 0
                axes.plot(values, [row + offset] * len(values), ".", color=colour, alpha=0.45)
                axes.errorbar(np.mean(values), row + offset, xerr=deviation, fmt="o", color=colour)
    axes.set_yticks(range(len(levels)), [level[-40:] for level in levels])
    axes.set(ylim=(len(levels) - 0.5, -0.5), ylabel=axis, xlabel=study.figures[study.score].title)
    axes.grid(alpha=0.25)
    if by:
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
