"""The parts of a running console."""

from dataclasses import dataclass
from typing import Self

from linewatch.console.history.keeping import History
from linewatch.console.lessons import Lessons
from linewatch.console.line import Line
from linewatch.console.tiles import Tiles


@dataclass(frozen=True)
class Console:
    history: History
    line: Line
    lessons: Lessons
    tiles: Tiles

    @classmethod
    def of(cls, history: History, line: Line) -> Self:
        return cls(history, line, Lessons(line), Tiles(line))
