"""From a study file to the cells of its grid."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from linewatch.errors import LinewatchError, suggestion
from linewatch.station.section import Section, validated
from linewatch.station.yaml_file import read_mapping
from linewatch_lab.study.dynet_modules import DynetModules
from linewatch_lab.study.heaps import Heaps
from linewatch_lab.study.training import Training
from linewatch_lab.study.trial import Figure, Trial, one_of

MAX_RUNS = 5000
_EXPERIMENTS: dict[str, type[Trial]] = {
    "training": Training,
    "heaps": Heaps,
    "dynet-modules": DynetModules,
}
_Grid = Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], Field(min_length=1)]
_Repeats = Annotated[int, Field(ge=1)]


class _Quick(Section):
    fixed: dict[str, Any] = Field(default_factory=dict)
    grid: _Grid | None = None
    repeats: _Repeats | None = None


class _File(Section):
    version: Literal[1]
    question: str
    experiment: Annotated[str, one_of(_EXPERIMENTS)] = "training"
    score: str | None = None
    repeats: _Repeats = 3
    fixed: dict[str, Any] = Field(default_factory=dict)
    grid: _Grid
    quick: _Quick | None = None


@dataclass(frozen=True)
class Cell:
    """`levels` has its value on each axis, as the file words it."""

    levels: dict[str, str]
    trial: Trial

    def __str__(self) -> str:
        return ", ".join(f"{axis} {level}" for axis, level in self.levels.items())


@dataclass(frozen=True)
class Study:
    question: str
    quick: bool
    fixed: dict[str, str]
    cells: list[Cell]
    repeats: int
    score: str
    figures: dict[str, Figure]

    @property
    def axes(self) -> list[str]:
        return list(self.cells[0].levels)


def read_study(path: Path, *, quick: bool = False, data: Path | None = None) -> Study:
    """`quick` takes the file's smaller size, and `data` replaces its data set."""
    heading = f"{path} is not a valid study"
    file = validated(_File, read_mapping(path), heading)
    if quick and not file.quick:
        raise LinewatchError(f"{path} has no 'quick' section. Leave --quick out.")
    size = file.quick if quick and file.quick else _Quick()
    grid, repeats = size.grid or file.grid, size.repeats or file.repeats
    kind = _EXPERIMENTS[file.experiment]
    if data and "data" not in kind.model_fields:
        raise LinewatchError(f"{path} renders its own frames, and takes no --data.")
    changes = size.fixed | ({"data": str(data.resolve())} if data else {})
    if both := (file.fixed.keys() & file.grid.keys()) | (changes.keys() & grid.keys()):
        raise LinewatchError(f"{path}: '{min(both)}' is both fixed and an axis of the grid.")
    fixed = {key: value for key, value in (file.fixed | changes).items() if key not in grid}
    if "data" in kind.model_fields and "data" not in fixed | grid:
        raise LinewatchError(f"{path} names no data set. Add --data DATASET.")
    if (runs := repeats * math.prod(map(len, grid.values()))) > MAX_RUNS:
        raise LinewatchError(f"{path} asks for {runs:,} runs, over the limit of {MAX_RUNS:,}.")
    score = file.score or next(iter(kind.FIGURES))
    if score not in kind.FIGURES:
        raise LinewatchError(f"{path}: unknown score '{score}'. {suggestion(score, kind.FIGURES)}")
    cells = []
    for values in product(*grid.values()):
        chosen = dict(zip(grid, values, strict=True))
        trial = validated(kind, fixed | chosen, heading, context=path.parent)
        cells.append(Cell({axis: _worded(value) for axis, value in chosen.items()}, trial))
    for axis, levels in grid.items():
        if len(set(map(_worded, levels))) < len(levels):
            raise LinewatchError(f"{path}: grid.{axis} has a value twice.")
    worded = {key: _worded(value) for key, value in fixed.items()}
    return Study(file.question, quick, worded, cells, repeats, score, kind.FIGURES)


def _worded(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_worded(part)}" for key, part in value.items())
    if isinstance(value, list):
        return " + ".join(map(_worded, value)) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
