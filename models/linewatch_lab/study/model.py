"""What a family of detectors is asked for, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from linewatch.boxes import Pixels
from linewatch.errors import LinewatchError
from linewatch.preprocess.filters import apply_steps
from linewatch.records import Objects
from linewatch.station.settings import Capture, Step
from linewatch_lab.dataset import Dataset, Item
from linewatch_lab.evaluation.scoring import Scored
from linewatch_lab.training.fit import Budget

Find = Callable[[Pixels], Objects]
Weights = dict[str, Tensor]
# A briefly trained model is right long before it is sure.
RIVALS_LOWEST_CONFIDENCE = 0.01
MAX_OBJECTS = 5000  # the libraries' defaults, of 100 to 300, would cut a crowd short


@dataclass(frozen=True)
class Order:
    """`folder` is for what is kept, and `scratch` is emptied afterwards."""

    model: str
    dataset: Dataset
    budget: Budget
    batch: int
    resolution_px: int | None
    augment: bool
    steps: tuple[Step, ...]
    pretrained: bool
    weights: Path | None
    seed: int
    folder: Path
    scratch: Path


@dataclass(frozen=True)
class Model:
    """`look` is all the work on an RGB picture, for timing. Training can go on from `weights`."""

    score: Callable[[Dataset, Item], Scored]
    look: Callable[[Pixels], object]
    lowest_confidence: float
    weights: Path | None = None

    @classmethod
    def of_rival(cls, find: Find, steps: tuple[Step, ...], weights: Path) -> "Model":
        def look(image: Pixels) -> Objects:
            return find(apply_steps(image, steps))

        return cls(lambda *at: score_with(look, *at), look, RIVALS_LOWEST_CONFIDENCE, weights)


def fitting_weights(own: Weights, given: Weights, model: str) -> Weights:
    """Those of a checkpoint that a network can take. Its last layers may be for other classes."""
    fitting = {k: v for k, v in given.items() if k in own and v.shape == own[k].shape}
    if len(fitting) < 0.8 * len(own):
        raise LinewatchError(f"start: the checkpoint does not hold the weights of a {model}.")
    return fitting


def score_with(find: Find, dataset: Dataset, item: Item) -> Scored:
    sample = dataset.load(item, Capture(colour=True))
    found = find(sample.image)
    truth = item, sample.boxes, sample.classes
    return Scored.of(*truth, found=found.boxes, classes=found.classes, confidence=found.confidence)
