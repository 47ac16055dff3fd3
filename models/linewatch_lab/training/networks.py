"""Making a detector: new, from weights to start with, or as a station saved it."""

import pickle
from pathlib import Path
from typing import Any

import torch

from linewatch import stations
from linewatch.errors import LinewatchError
from linewatch_lab.training import backbones
from linewatch_lab.training.detector import Detector
from linewatch_lab.training.pyramid import Pyramid
from linewatch_lab.training.slim import Slim

WEIGHTS = "detector.pt"
RODS = stations.FOLDER / "rods"


def build(design: str, classes: int, channels: int, *, pretrained: bool) -> Detector:
    """`design` is `slim`, a timm model's name, or an ultralytics model's layers in JSON."""
    if design == "slim":
        network = Slim(classes, channels)
        return _adopting(network, _read(RODS / WEIGHTS)) if pretrained else network
    if design.startswith("{"):
        return Pyramid(design, backbones.from_design(design), classes, channels)
    return Pyramid(design, backbones.from_timm(design, pretrained=pretrained), classes, channels)


def starting_from(path: Path, classes: int, channels: int) -> Detector:
    """From a station's weights, whatever their classes and colours, or from a YOLO checkpoint."""
    try:
        saved = _read(path)
    except LinewatchError:
        return Pyramid(*backbones.from_checkpoint(path), classes, channels)
    return _adopting(build(saved["design"], classes, channels, pretrained=False), saved)


def design_in(path: Path) -> str:
    return str(_read(path)["design"])


def save(network: Detector, path: Path) -> None:
    weights = {name: value.half() for name, value in network.state_dict().items() if value.ndim}
    torch.save(weights | {"design": network.design}, path)


def _read(path: Path) -> dict[str, Any]:
    try:
        saved = torch.load(path, map_location="cpu")
        saved["heads.0.propose.bias"]
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError) as error:
        raise LinewatchError(f"{path} does not hold a linewatch detector's weights.") from error
    return {"design": "slim", **saved}


def _adopting(network: Detector, saved: dict[str, Any]) -> Detector:
    own = network.state_dict()
    if "stem.weight" in own and saved["stem.weight"].shape != own["stem.weight"].shape:
        grey = saved["stem.weight"].sum(dim=1, keepdim=True)
        saved["stem.weight"] = grey.expand_as(own["stem.weight"]) / network.channels
    fitting = {k: v for k, v in saved.items() if k in own and v.shape == own[k].shape}
    network.load_state_dict(own | fitting)
    return network
