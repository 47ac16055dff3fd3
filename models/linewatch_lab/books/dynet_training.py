"""From labelled or rendered books to a station that runs DYNet."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel

from linewatch.detect.books.dynet import SIDE_PX
from linewatch.errors import LinewatchError
from linewatch.out_folder import claim
from linewatch.station import Station, load_station
from linewatch.station.settings import Capture
from linewatch.teaching import STATION_FILES, write_station
from linewatch_lab.books import dynet_lessons as lessons
from linewatch_lab.books.dynet import Rpm, Stsm
from linewatch_lab.books.scene import CLASSES
from linewatch_lab.books.training import Course, Schedule, learn
from linewatch_lab.dataset import Dataset
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample

Source = Callable[[Chance], Sample]
Say = Callable[[str], None]
_RPM_SHARE = 0.3
_EXPORT_S = 15


class Recipe(BaseModel, extra="forbid"):
    """A `width` and `depth` of 1 are the paper's. The defaults are for a CPU."""

    width: float = 0.125
    depth: float = 0.125
    rpm: Schedule = Schedule(seed=13, steps=10**7, batch=6, rate=0.003, uses=8)
    stsm: Schedule = Schedule(seed=14, steps=10**7, batch=6, rate=0.003, uses=8)


def courses(recipe: Recipe, source: Source) -> tuple[Course, Course]:
    torch.manual_seed(recipe.rpm.seed)
    ports = (SIDE_PX, SIDE_PX, 1), {"images": {0: "batch"}, "boxes": {0: "batch"}}
    rpm, stsm = Rpm(recipe.width), Stsm(recipe.width, recipe.depth)
    return (
        Course(rpm, lambda chance: lessons.rpm_lesson(source(chance)), lessons.rpm_loss, *ports),
        Course(stsm, lambda c: lessons.stsm_lesson(c, source(c)), lessons.stsm_loss, *ports),
    )


def station_of(rpm: Course, stsm: Course) -> Station:
    """The shipped `books` station with these networks. `teach --station` gives it another title."""
    models = []
    with tempfile.TemporaryDirectory() as folder:
        for course in (rpm, stsm):
            course.export(path := Path(folder, "model.onnx"))
            models.append(path.read_bytes())
    settings = load_station("books").settings
    detect = settings.detect.model_copy(update={"method": "dynet", "confidence": 0.4})
    return Station(settings.model_copy(update={"name": "dynet", "detect": detect}), *models)


def train(recipe: Recipe, source: Source, say: Say, seconds: float = float("inf")) -> Station:
    rpm, stsm = courses(recipe, source)
    say("Training RPM")
    learn(rpm, recipe.rpm, say, seconds * _RPM_SHARE)
    say("Training STSM")
    learn(stsm, recipe.stsm, say, seconds * (1 - _RPM_SHARE))
    return station_of(rpm, stsm)


def train_dynet(dataset: Dataset, out: Path, deadline: float, say: Say, *, overwrite: bool) -> Path:
    """Train on a data set until `deadline`, by `time.monotonic`, and return the station's file."""
    if not set(CLASSES) <= set(dataset.classes) or "train" not in dataset.splits:
        raise LinewatchError("DYNet needs 'train' images with the classes 'mark' and 'spine'.")
    claim(out, STATION_FILES, overwrite=overwrite)
    items = dataset.splits["train"]
    as_ours = np.array([CLASSES.index(n) if n in CLASSES else -1 for n in dataset.classes])

    def source(chance: Chance) -> Sample:
        sample = dataset.load(items[chance.integers(len(items))], Capture())
        return replace(sample, classes=as_ours[sample.classes])

    station = train(Recipe(), source, say, max(deadline - time.monotonic() - _EXPORT_S, 2))
    file = write_station(station, out, overwrite=overwrite)
    say(f"Station: {file}\nGive it a title with: linewatch teach PHOTOS --station {file} --out DIR")
    return file
