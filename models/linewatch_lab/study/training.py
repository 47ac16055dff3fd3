"""The experiment that trains a detector and scores it on pictures that it has not seen."""

import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from linewatch.errors import LinewatchError
from linewatch_lab.books.scene import CLASSES as BOOK_CLASSES
from linewatch_lab.dataset import Dataset
from linewatch_lab.render.scenes import SCENES
from linewatch_lab.study import figures, pictures
from linewatch_lab.study.bench import Bench, file_digest
from linewatch_lab.study.model import Model, Order
from linewatch_lab.study.own_models import DYNETS, NETWORKS, check_pretrained
from linewatch_lab.study.training_keys import ORIENTED, STARTS, TRAINERS, TrainingKeys
from linewatch_lab.study.trial import Outcome

_USES = {"train": "train on", "val": "set the confidence by", "test": "be scored on"}


class Training(TrainingKeys):
    FIGURES = figures.FIGURES

    def check(self, bench: Bench) -> None:
        if (path := self._checkpoint) and not (path.suffix == ".pt" and path.is_file()):
            raise LinewatchError(f"start: found no .pt checkpoint at {path}.")
        for part in self._parts(bench):
            dataset = part._dataset(bench, 0)
            if self.model in NETWORKS and self.start == "default":
                once = "weights", self.model, self.data, part.only
                bench.held(once, partial(check_pretrained, self.model, dataset))
            if self.model in DYNETS and dataset.classes != BOOK_CLASSES:
                raise LinewatchError(f"DYNet needs the classes {', '.join(BOOK_CLASSES)}.")
            if dataset.oriented and self.model not in ORIENTED:
                raise LinewatchError(
                    f"{self.model} gives upright boxes, and these labels are oriented. "
                    "Add 'upright: true' under 'fixed', to score every model on upright ones."
                )

    def identity(self, bench: Bench) -> dict[str, Any]:
        keys = super().identity(bench)
        for key in ("data", "train_on"):
            if (data := keys[key]) != "data":
                source = pictures.source(bench, data, self.render)
                keys[key] = bench.held((key, data, self.render), partial(pictures.digest, source))
        if path := self._checkpoint:
            keys["start"] = bench.held(path, partial(file_digest, path))
        return keys

    def run(self, bench: Bench, repeat: int, folder: Path) -> Outcome:
        if self.classes == "alone":
            return figures.pooled([part.outcome(bench, repeat) for part in self._parts(bench)])
        model, train_s = self._trained(bench, repeat, folder)
        return figures.measured(model, self._dataset(bench, repeat), train_s)

    @property
    def _checkpoint(self) -> Path | None:
        """A folder holds one for each model."""
        if self.start in STARTS:
            return None
        path = Path(self.start)
        return path / f"{self.model}.pt" if path.is_dir() else path

    def _parts(self, bench: Bench) -> list["Training"]:
        """One training, or one for each class that has labels."""
        if self.classes != "alone":
            return [self]
        dataset = pictures.source(bench, self.data, self.render)
        used = {label.class_id for item in dataset.splits["train"] for label in item.labels}
        names = self.only or [dataset.classes[class_id] for class_id in sorted(used)]
        return [self.model_copy(update={"classes": "together", "only": (n,)}) for n in names]

    def _dataset(self, bench: Bench, repeat: int) -> Dataset:
        dataset = pictures.source(bench, self.data, self.render)
        if self.only:
            dataset = pictures.of_classes(dataset, tuple(dict.fromkeys(self.only)))
        if self.classes == "merged":
            dataset = pictures.merged(dataset)
        splits = dataset.splits
        if self.train_on != "data":
            other = pictures.merged(pictures.source(bench, self.train_on, self.render))
            splits = splits | {"train": other.splits["train"]}
        for split in ("train", "val", "test"):
            if not any(item.labels for item in splits.get(split, [])):
                what = " or ".join(self.only) or "object"
                raise LinewatchError(f"{dataset.name} has no labelled {what} to {_USES[split]}.")
        available = len(splits["train"])
        if (count := self.image_count(available)) > available:
            raise LinewatchError(f"images: {count} is more than the {available} to train on.")
        splits = splits | {"train": pictures.nested(splits["train"], count, repeat)}
        return replace(dataset, splits=splits, oriented=dataset.oriented and not self.upright)

    def _trained(self, bench: Bench, repeat: int, folder: Path) -> tuple[Model, float]:
        """The model, and the seconds that it took, without any pre-training."""
        weights, scratch = self._start(bench, repeat), folder / "scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        names = self.augmenters * self.copies
        dataset = pictures.augmented(self._dataset(bench, repeat), names, repeat, scratch)
        order = Order(
            self.model,
            dataset,
            self.budget_for(len(dataset.splits["train"])),
            self.batch,
            self.resolution,
            self.augment,
            self.preprocess,
            self.start == "default",
            weights,
            repeat,
            folder,
            scratch,
        )
        count, what = len(dataset.splits["train"]), ", ".join(self.only) or dataset.name
        bench.say(f"     training {self.model} on {count} pictures of {what}")
        started = time.monotonic()
        model = TRAINERS[self.model](order)
        train_s = time.monotonic() - started
        shutil.rmtree(scratch, ignore_errors=True)
        return model, train_s

    def _start(self, bench: Bench, repeat: int) -> Path | None:
        """The weights to start from. A scene's are trained first, with the same budget."""
        if self.start not in SCENES:
            return self._checkpoint
        shared = {"render", "upright", "preprocess", "model", "resolution", "budget", "batch"}
        keys = self.model_dump(include=shared)
        first = Training.model_validate(keys | {"data": self.start, "start": "scratch"})
        place = bench.place("pretraining", [first.identity(bench), repeat])

        def train(folder: Path) -> str:
            weights = first._trained(bench, repeat, folder)[0].weights
            assert weights  # DYNet has none, and refuses a start
            return weights.relative_to(folder).as_posix()

        return place / str(bench.once(place, train))
