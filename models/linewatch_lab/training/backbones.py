"""The first stages of networks that others have trained: timm's, and ultralytics' YOLOs."""

import json
import logging
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from linewatch.errors import LinewatchError

_STRIDES_PX = (4, 8, 16)
_WEIGHTS = "model.safetensors"


class NotDownloadedError(LinewatchError):
    """A backbone's weights are neither in the cache nor within reach."""


class Backbone(nn.Module):
    """From RGB levels of 0 to 255, to features at strides 4, 8 and 16."""

    mean: Tensor
    spread: Tensor

    def __init__(
        self, layers: list[nn.Module], mean: tuple[float, ...], spread: tuple[float, ...]
    ) -> None:
        """`layers` run in a row. Those beyond stride 16 are dropped."""
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(1, -1, 1, 1) * 255)
        self.register_buffer("spread", torch.tensor(spread).view(1, -1, 1, 1) * 255)
        stages: dict[int, list[nn.Module]] = {stride: [] for stride in _STRIDES_PX}
        widths, probe = {}, torch.zeros(1, 3, 64, 64)
        for layer in layers:
            with torch.no_grad():
                probe = layer.eval()(probe)
            if (stride := max(64 // probe.shape[-1], _STRIDES_PX[0])) not in stages:
                break
            stages[stride].append(layer)
            widths[stride] = probe.shape[1]
        if len(widths) < len(stages):
            raise ValueError("it has no stages at strides 4, 8 and 16")
        self.stages = nn.ModuleList(nn.Sequential(*stage) for stage in stages.values())
        self.widths = list(widths.values())

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = [
            ((pixels - self.mean) / self.spread).contiguous(memory_format=torch.channels_last)
        ]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


def from_timm(name: str, *, pretrained: bool) -> Backbone:
    import timm

    if not timm.is_model(name):
        raise LinewatchError(f"'{name}' is not 'slim', 'dynet' or the name of a timm model.")
    logging.getLogger("timm").setLevel(logging.ERROR)  # it lists the layers that we leave out
    try:
        overlay = {"file": _weights_of(name), "custom_load": False} if pretrained else None
        model: Any = timm.create_model(
            name, pretrained, pretrained_cfg_overlay=overlay, features_only=True
        )
        layers = [
            layer
            for child in model.children()
            for layer in (child if type(child) is nn.Sequential else [child])
        ]
        return Backbone(layers, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    except (RuntimeError, ValueError, TypeError) as error:
        advice = "Choose a convolutional one, such as resnet18."
        raise LinewatchError(f"'{name}' cannot be a backbone: {error}. {advice}") from error


def _weights_of(name: str) -> str:
    """The file in the cache. Only one that is not there yet is asked for."""
    import huggingface_hub
    import timm

    repository = getattr(timm.get_pretrained_cfg(name), "hf_hub_id", None)
    if not repository:
        raise LinewatchError(f"timm has no pre-trained weights for '{name}'.")
    if isinstance(file := huggingface_hub.try_to_load_from_cache(repository, _WEIGHTS), str):
        return file
    try:
        return huggingface_hub.hf_hub_download(repository, _WEIGHTS)
    except OSError as error:
        raise NotDownloadedError(f"Could not download {repository} from Hugging Face.") from error


def from_checkpoint(path: Path) -> tuple[str, Backbone]:
    """The design and the trained backbone of an ultralytics checkpoint."""
    model = yolo_in(path)
    design = {key: value for key, value in model.yaml.items() if key != "yaml_file"}
    return json.dumps(design), _of_yolo(model)


def from_design(design: str) -> Backbone:
    from ultralytics.nn.tasks import DetectionModel

    return _of_yolo(DetectionModel(json.loads(design), verbose=False))


def yolo_in(path: Path) -> Any:
    from ultralytics.nn.tasks import load_checkpoint

    if not path.is_file():  # ultralytics would look for it on the internet
        raise LinewatchError(f"{path}: no such file.")
    try:
        return load_checkpoint(str(path))[0]
    except Exception as error:
        raise LinewatchError(f"{path} is not an ultralytics checkpoint: {error}") from error


def _of_yolo(model: Any) -> Backbone:
    layers = list(model.model[: len(model.yaml["backbone"])].requires_grad_())
    try:
        return Backbone(layers, (0.0,), (1.0,))
    except (RuntimeError, ValueError, TypeError) as error:
        raise LinewatchError(f"This checkpoint's backbone cannot be used: {error}") from error
