"""What every kind of experiment has in common."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import AfterValidator, ValidationInfo

from linewatch.errors import suggestion
from linewatch.station.section import Section
from linewatch_lab.study.bench import Bench

Figures = dict[str, float]
# The figures of each class, and under OVERALL those of all.
Outcome = dict[str, Figures]
OVERALL = ""


class Figure(NamedTuple):
    title: str
    higher_is_better: bool = True


class Trial(Section):
    """One cell of a grid. Its fields are the keys that a study can fix or vary."""

    # The first is the score, unless the study names another.
    FIGURES: ClassVar[dict[str, Figure]]

    def check(self, bench: Bench) -> None:
        """Raise LinewatchError for what would stop the run, before any run starts."""

    def identity(self, bench: Bench) -> dict[str, Any]:
        """All that the outcome depends on, but for the repeat."""
        return self.model_dump(mode="json")

    def run(self, bench: Bench, repeat: int, folder: Path) -> Outcome:
        raise NotImplementedError

    def place(self, bench: Bench, repeat: int) -> Path:
        return bench.place(type(self).__name__.lower(), [self.identity(bench), repeat])

    def outcome(self, bench: Bench, repeat: int) -> Outcome:
        place = self.place(bench, repeat)
        return dict(bench.once(place, lambda folder: self.run(bench, repeat, folder)))


def one_of(names: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"unknown name. {suggestion(name, names).rstrip('.')}")
        return name

    return AfterValidator(check)


def name_or_path(names: Collection[str]) -> AfterValidator:
    """One of these names, or else a path from the study file's folder, which is made absolute."""

    def resolve(text: str, info: ValidationInfo) -> str:
        if text in names:
            return text
        path = Path(info.context or ".", text.replace("\\", "/")).resolve()
        if not text or not os.path.exists(path):  # noqa: PTH110  Path raises at a long name.
            raise ValueError(f"found no {path!s:.300}. Give a path, or one of {', '.join(names)}")
        return str(path)

    return AfterValidator(resolve)
