"""Train a shipped model on rendered scenes alone.

python -m linewatch_lab.training.recipe models/recipes/hulls.yaml
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import torch
import typer
from pydantic import BaseModel
from torch import Tensor

from linewatch.detect import Backend
from linewatch.detect.candidates import padded
from linewatch.detect.in_process import OpenVino
from linewatch.station.section import validated
from linewatch.station.yaml_file import read_mapping
from linewatch_lab.render import hulls, rods
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample
from linewatch_lab.training import export
from linewatch_lab.training.augment import exposed, mirrored
from linewatch_lab.training.detector import Detector
from linewatch_lab.training.fit import Budget, fit
from linewatch_lab.training.loss import detection_loss
from linewatch_lab.training.quantising import quantise
from linewatch_lab.training.slim import Slim
from linewatch_lab.training.tracer import Tracer, tracing_loss
from linewatch_lab.training.tracer_examples import Pool, examples

_RANGE_PATCHES = 40


class Recipe(BaseModel, extra="forbid"):
    """Paths are relative to the recipe. A tracer learns each scene with that station's detector."""

    network: Literal["detector", "tracer"]
    scenes: list[Literal["hulls", "rods"]]
    stations: list[Path]
    seed: int
    steps: int
    batch: int
    rate: float
    patch_px: int
    long_share: float
    decoy_share: float
    # Rendering costs more than learning, so each patch is used about this many times.
    uses: int
    # A frame has far more bare table than a patch, so objects invented there must cost more.
    bare_weight: float = 1
    # In the thickest heaps nobody could trace a hull, so a tracer learns more from thinner ones.
    clutter: float = 1
    int8: bool = False

    def scene(self, chance: Chance) -> str:
        return self.scenes[chance.integers(len(self.scenes))]

    def render(self, chance: Chance, scene: str | None = None) -> Sample:
        plan = self.patch_px, self.long_share, self.decoy_share
        if (scene or self.scene(chance)) == "rods":
            return rods.random_patch(chance, *plan)
        return hulls.random_patch(chance, *plan, self.clutter)


def _detector_losses(recipe: Recipe, network: Detector) -> Callable[[], dict[str, Tensor]]:
    chance = Chance(recipe.seed)
    pool = [recipe.render(chance) for _ in range(20 * recipe.batch)]

    def next_losses() -> dict[str, Tensor]:
        pool.extend(
            recipe.render(chance) for _ in range(chance.binomial(recipe.batch, 1 / recipe.uses))
        )
        del pool[:-2000]
        batch = [mirrored(chance, pool[i]) for i in chance.integers(len(pool), size=recipe.batch)]
        return detection_loss(
            network,
            [Sample(exposed(chance, s.image), s.boxes, s.classes, s.visible_share) for s in batch],
            bare_weight=recipe.bare_weight,
        )

    return next_losses


def _tracer_losses(
    recipe: Recipe, network: Tracer, detectors: dict[str, Backend]
) -> Callable[[], dict[str, Tensor]]:
    chance, pool = Chance(recipe.seed), Pool()
    owed = 100.0 * recipe.batch

    def next_losses() -> dict[str, Tensor]:
        nonlocal owed
        owed += recipe.batch / recipe.uses
        while owed > 0:
            scene = recipe.scene(chance)
            images, truth = examples(chance, recipe.render(chance, scene), detectors[scene])
            pool.add(images, truth)
            owed -= len(images)
        rows, weights = pool.draw(chance, recipe.batch)
        losses, wrong = tracing_loss(network, chance, pool.images[rows], pool.truth[rows], weights)
        pool.mark(rows, wrong)
        return losses

    return next_losses


def follow(path: Path, checkpoints: Path = Path("build/checkpoints")) -> None:
    """Train what the recipe says and write it into its stations. A stopped run resumes."""
    recipe = validated(Recipe, read_mapping(path), f"{path} is not a valid recipe")
    torch.manual_seed(recipe.seed)
    network: Detector | Tracer
    if recipe.network == "tracer":
        network = Tracer()
        detectors: dict[str, Backend] = {
            station.name: OpenVino((path.parent / station / "detector.onnx").read_bytes())
            for station in recipe.stations
        }
        next_losses = _tracer_losses(recipe, network, detectors)
    else:
        network = Slim(len(hulls.CLASSES if "hulls" in recipe.scenes else rods.CLASSES))
        next_losses = _detector_losses(recipe, network)
    checkpoints.mkdir(parents=True, exist_ok=True)
    checkpoint = checkpoints / f"{path.stem}.pt"
    budget = Budget(steps=recipe.steps)
    fit(network, next_losses, budget, rate=recipe.rate, say=typer.echo, checkpoint=checkpoint)
    for station in recipe.stations:
        if isinstance(network, Tracer):
            export.tracer(network, path.parent / station)
        else:
            export.detector(network, path.parent / station)
            if recipe.int8:
                chance = Chance(recipe.seed)
                patches = (padded(recipe.render(chance).image) for _ in range(_RANGE_PATCHES))
                quantise(path.parent / station / "detector.onnx", patches)
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    typer.run(follow)
