"""Our detector and DYNet. Each becomes a station, and is scored as it runs on a line."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from linewatch.errors import LinewatchError
from linewatch.inspector import Inspector
from linewatch.station.settings import Capture
from linewatch.teaching import write_station
from linewatch_lab.books import dynet_training
from linewatch_lab.books.training import Schedule
from linewatch_lab.dataset import Dataset
from linewatch_lab.evaluation.scoring import LOWEST_CONFIDENCE, score
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample
from linewatch_lab.study.model import Model, Order
from linewatch_lab.training.backbones import NotDownloadedError, from_timm
from linewatch_lab.training.plan import BACKBONES, Choices, plan_for
from linewatch_lab.training.station import train_station

# `linewatch` leaves the choice to `train`.
NETWORKS = {"linewatch": None, "slim": "slim"} | {b.split(".")[0]: b for b in BACKBONES}
DYNETS = {"dynet": 1, "dynet-eighth": 0.125}


def check_pretrained(model: str, dataset: Dataset) -> None:
    """`train` would go on with another network, and the study would then compare the wrong one."""
    if (network := NETWORKS[model] or BACKBONES[0]) == "slim":
        return
    try:
        from_timm(network, pretrained=True)
    except NotDownloadedError:
        if NETWORKS[model] or plan_for(dataset, Choices()).networks[0] == network:
            raise LinewatchError(
                f"Model '{model}' starts from the weights of {network}, which are not in the "
                "cache. A study downloads nothing, unless you run it with HF_HUB_OFFLINE=0."
            ) from None


def train_detector(order: Order) -> Model:
    dataset, scale = order.dataset, None
    if order.resolution_px:
        items = dataset.splits["train"]
        pictures = (dataset.load(item, Capture()).image for item in items[:: len(items) // 9 + 1])
        scale = order.resolution_px / float(np.median([max(image.shape) for image in pictures]))
    choices = Choices(
        network=NETWORKS[order.model],
        pretrained=order.pretrained,
        weights=order.weights,
        scale=scale,
        augment=order.augment,
        steps=order.steps,
        batch=order.batch,
        seed=order.seed,
    )
    station = order.folder / "station"
    train_station(
        dataset, station, order.budget, partial(log, order.folder), choices, overwrite=True
    )
    return _model(station, station / "detector.pt")


def train_dynet(order: Order) -> Model:
    """RPM and STSM each get the steps, or share the time."""
    dataset = replace(order.dataset, oriented=True)

    def source(chance: Chance) -> Sample:
        items = dataset.splits["train"]
        return dataset.load(items[chance.integers(len(items))], Capture())

    steps = min(order.budget.steps, 10**7)
    recipe = dynet_recipe(DYNETS[order.model], int(steps), order.batch, order.seed)
    say = partial(log, order.folder)
    station = dynet_training.train(recipe, source, say, order.budget.seconds)
    return _model(write_station(station, order.folder / "station", overwrite=True), None)


def dynet_recipe(size: float, steps: int, batch: int, seed: int) -> dynet_training.Recipe:
    rpm, stsm = (
        Schedule(seed=2 * seed + part, steps=steps, batch=batch, rate=0.005, uses=12)
        for part in (13, 14)
    )
    return dynet_training.Recipe(width=size, depth=size, rpm=rpm, stsm=stsm)


def log(folder: Path, line: str) -> None:
    with (folder / "log.txt").open("a", encoding="utf-8") as file:
        print(line, file=file)


def _model(station: Path, weights: Path | None) -> Model:
    inspector = Inspector(station)
    return Model(partial(score, inspector), inspector.inspect, LOWEST_CONFIDENCE, weights)
