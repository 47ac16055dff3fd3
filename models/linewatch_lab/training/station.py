"""From a data set to a station, within a time limit."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from math import isfinite
from pathlib import Path

import torch

from linewatch import stations
from linewatch.inspector import Inspector
from linewatch.out_folder import claim
from linewatch.records import digest
from linewatch_lab.dataset import Dataset, survey
from linewatch_lab.dataset.survey_text import survey_lines
from linewatch_lab.evaluation.scoring import Scored, metrics, score
from linewatch_lab.render.chance import Chance
from linewatch_lab.training import card, export, networks, station_file
from linewatch_lab.training.backbones import NotDownloadedError
from linewatch_lab.training.crops import Crops
from linewatch_lab.training.detector import Detector
from linewatch_lab.training.fit import Budget, best_device, fit
from linewatch_lab.training.loss import detection_loss
from linewatch_lab.training.plan import Choices, Plan, plan_for
from linewatch_lab.training.pyramid import Pyramid

Say = Callable[[str], None]

_FILES = (stations.FILE_NAME, "detector.onnx", networks.WEIGHTS, "tracer.onnx", card.FILE_NAME)
_PIXELS_A_STEP = 310_000
_RATE = 0.003
# Export gets this long, and validation this long for each image, up to a share of the whole.
_EXPORT_S, _VALIDATION_S, _VALIDATION_SHARE = 3, 0.15, 0.06
_MAX_VALIDATED = 300
_LEARNED_F1 = 0.5


def train_station(  # noqa: PLR0913
    dataset: Dataset,
    out: Path,
    budget: Budget,
    say: Say,
    choices: Choices = Choices(),  # noqa: B008
    *,
    overwrite: bool,
) -> None:
    """The budget's seconds cover all of it. A run that was stopped goes on where it was."""
    started = time.monotonic()
    found = survey(dataset)
    say("\n".join([*survey_lines(found), ""]))
    dataset, facts = found.usable(), found.facts()
    plan = plan_for(dataset, choices)
    settings = station_file.settings_for(dataset, plan, choices)
    if choices.base_weights and networks.design_in(choices.base_weights) == plan.networks[0]:
        choices = replace(choices, weights=choices.weights or choices.base_weights)
    torch.manual_seed(choices.seed)
    network = _network(plan, choices, len(dataset.classes), say)
    if isinstance(network, Pyramid) and choices.pretrained:
        # Edges and colours are the same everywhere, and relearning them costs a quarter of a step.
        network.backbone.stages[0].requires_grad_(False)
    # An earlier station stays in place until its successor is whole.
    claim(out, () if overwrite else _FILES, overwrite=False)
    say(f"Training on {best_device().type}: {card.summary(dataset, plan, choices, network)}")

    run_id = digest(facts["digest"], repr(plan), repr(settings), repr(choices), network.design)
    checkpoint = out / f".training-{run_id}.pt"
    # After an interruption the crops must not start over.
    chance = Chance(choices.seed, checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0)
    crops = Crops(dataset, plan, settings, chance, augment=choices.augment)
    batch = choices.batch or min(max(_PIXELS_A_STEP // plan.crop_px**2, 4), 24)
    validation_s = min(
        _VALIDATION_S * len(dataset.splits["val"]), _VALIDATION_SHARE * budget.seconds
    )
    left_s = budget.seconds - (time.monotonic() - started) - _EXPORT_S - validation_s
    # A budget of steps is for comparisons, which one worker keeps repeatable.
    against_the_clock = isfinite(budget.seconds) and best_device().type == "cpu"
    steps = fit(
        network,
        lambda: detection_loss(network, crops.batch(batch), chains=plan.chains),
        replace(budget, seconds=max(left_s, 1)),
        rate=_RATE,
        say=say,
        checkpoint=checkpoint,
        workers=2 if against_the_clock and torch.get_num_threads() > 1 else 1,
        review=crops.review,
    )

    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
        folder = Path(scratch)
        export.detector(network, folder)
        station_file.write(settings, choices.base, folder)
        pictures = _validate(Inspector(folder), dataset, budget.seconds * _VALIDATION_SHARE)
        settings = station_file.with_thresholds(settings, pictures, choices.base)
        station_file.write(settings, choices.base, folder)
        figures = metrics(pictures, dataset.classes, settings.detect.confidence)
        run = card.Run(dataset, plan, choices, network, steps, facts)
        card.write(run, settings, figures, folder)
        for path in sorted(folder.iterdir(), key=lambda path: path.name == stations.FILE_NAME):
            path.replace(out / path.name)
    for unfinished in out.glob(".training-*"):
        unfinished.unlink()
    say(card.outcome(figures))
    if figures["f1"] < _LEARNED_F1:
        say(f"It has hardly learned in {steps} steps. Check the labels, and give more --minutes.")
    say(card.alarms(settings))
    say(f"Station: {out / stations.FILE_NAME}\nModel card: {out / card.FILE_NAME}")


def _network(plan: Plan, choices: Choices, classes: int, say: Say) -> Detector:
    channels = 3 if plan.colour else 1
    if choices.weights:
        return networks.starting_from(choices.weights, classes, channels)
    *preferred, last = plan.networks
    for design in preferred:
        try:
            return networks.build(design, classes, channels, pretrained=choices.pretrained)
        except NotDownloadedError as error:
            say(f"{error} Another network is taken, which may learn less in the time.")
    return networks.build(last, classes, channels, pretrained=choices.pretrained)


def _validate(inspector: Inspector, dataset: Dataset, seconds: float) -> list[Scored]:
    """As many validation images as there is time for, and two at least."""
    items, deadline = dataset.splits["val"], time.monotonic() + seconds
    pictures: list[Scored] = []
    for index in Chance(0).permutation(len(items))[:_MAX_VALIDATED]:
        if len(pictures) >= 2 and time.monotonic() > deadline:
            break
        pictures.append(score(inspector, dataset, items[index]))
    return pictures
