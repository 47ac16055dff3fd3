"""The parts of a running console."""

from dataclasses import dataclass

from linewatch.console.history.keeping import History
from linewatch.console.lessons import Lessons
from linewatch.console.line import Line


@dataclass(frozen=True)
class Console:
    history: History
    line: Line
    lessons: Lessons
