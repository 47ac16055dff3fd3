"""Train a network for books on rendered scenes alone.

python -m linewatch_lab.books.training models/recipes/books-reader.yaml
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
import typer
from pydantic import BaseModel
from torch import Tensor, nn

from linewatch.detect.books.strip import COLUMNS
from linewatch.station.yaml_file import read_mapping
from linewatch_lab.books import lessons
from linewatch_lab.books.networks import Locator, Reader
from linewatch_lab.render.chance import Chance
from linewatch_lab.training import export
from linewatch_lab.training.fit import Budget, fit

_POOL = 4000


@dataclass(frozen=True)
class Course:
    """A network, how it learns, and the shape of what goes in and the axes of what comes out."""

    network: nn.Module
    lesson: Callable[[Chance], lessons.Lesson]
    loss: Callable[[Any, Chance, list[lessons.Lesson]], dict[str, Tensor]]
    shape: tuple[int, int, int]
    axes: dict[str, dict[int, str]]

    def export(self, path: Path) -> None:
        export.write(self.network, self.shape, self.axes, path)


def locator_course() -> Course:
    sides = {0: "batch", 1: "height", 2: "width"}
    axes = {"images": sides, "cover": {0: "batch", 2: "half_height", 3: "half_width"}}
    return Course(Locator(), lessons.locator_lesson, lessons.locator_loss, (64, 64, 1), axes)


def reader_course() -> Course:
    rows = {0: "batch", 2: "height"}
    axes = {"images": {0: "batch", 1: "height"}, "rows": rows, "cells": rows}
    return Course(Reader(), lessons.reader_lesson, lessons.reader_loss, (64, COLUMNS, 1), axes)


class Schedule(BaseModel, extra="forbid"):
    seed: int
    steps: int
    batch: int
    rate: float
    # Rendering costs as much as learning, so each scene is used about this many times.
    uses: float


class Recipe(Schedule):
    """`model` is the ONNX file to write, relative to the recipe."""

    network: Literal["locator", "reader"]
    model: Path


def learn(
    course: Course,
    schedule: Schedule,
    say: Callable[[str], None],
    seconds: float = float("inf"),
    checkpoint: Path | None = None,
) -> None:
    chance = Chance(schedule.seed)
    pool = deque((course.lesson(chance) for _ in range(10 * schedule.batch)), _POOL)

    def next_losses() -> dict[str, Tensor]:
        fresh = chance.binomial(schedule.batch, 1 / schedule.uses)
        pool.extend(course.lesson(chance) for _ in range(fresh))
        batch = [pool[index] for index in chance.integers(len(pool), size=schedule.batch)]
        return course.loss(course.network, chance, batch)

    budget = Budget(schedule.steps, seconds)
    fit(course.network, next_losses, budget, rate=schedule.rate, say=say, checkpoint=checkpoint)


def follow(path: Path, checkpoints: Path = Path("build/checkpoints")) -> None:
    """Train what the recipe says, and write its model. A stopped run resumes."""
    recipe = Recipe.model_validate(read_mapping(path))
    torch.manual_seed(recipe.seed)
    course = locator_course() if recipe.network == "locator" else reader_course()
    checkpoints.mkdir(parents=True, exist_ok=True)
    checkpoint = checkpoints / f"{path.stem}.pt"
    learn(course, recipe, typer.echo, checkpoint=checkpoint)
    course.export(path.parent / recipe.model)
    checkpoint.replace(checkpoint.with_suffix(".last.pt"))


if __name__ == "__main__":
    typer.run(follow)
