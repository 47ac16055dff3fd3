"""The detector: a thin dense network that proposes anchors, and a head that runs only on those.

Objects cover a few per cent of a frame's cells, so the layers that describe an object cost
a few per cent of what they would as convolutions.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

from linewatch.detect.encoding import CLASSES, DIRECTIONS, LISTING_LOGIT, SCORE, STRIDES_PX

# The head does not look at a cell whose proposals are all under this logit.
PROPOSAL_LOGIT = -2.0


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, **options: int) -> nn.Module:
    layer: nn.Module = Conv(inputs, outputs, size, stride, act=nn.ReLU(inplace=True), **options)
    return layer


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = features + self.layers(features)
        return result


class Stem(nn.Module):
    """An 8x8 convolution at stride 4, straight from uint8 (batch, height, width, channels).

    The weights are scaled, not the pixels: a pass over a 5-megapixel frame costs up to 26 ms.
    """

    def __init__(self, channels: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, channels, 8, 8) / 12)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, images: Tensor) -> Tensor:
        # Damping the response to plain brightness does what centring the pixels would.
        weight = (self.weight - 0.85 * self.weight.mean(dim=(1, 2, 3), keepdim=True)) / 64
        features = nn.functional.conv2d(images.permute(0, 3, 1, 2).float(), weight, None, 4, 2)
        return torch.relu_(self.norm(features.contiguous(memory_format=torch.channels_last)))


class Head(nn.Module):
    """One level's proposals, and its description of chosen cells from their 3x3 neighbours."""

    def __init__(self, channels: int, classes: int, hidden: int = 128) -> None:
        super().__init__()
        self.propose = nn.Conv2d(channels, DIRECTIONS, 1)
        self.mix = nn.Sequential(nn.Linear(9 * channels, hidden), nn.ReLU())
        self.refine = Residual(nn.Linear(hidden, hidden), nn.ReLU())
        self.geometry = nn.Linear(hidden, DIRECTIONS * CLASSES)
        self.naming = nn.Linear(hidden, DIRECTIONS * classes)
        nn.init.constant_(self.propose.get_parameter("bias"), -4)
        nn.init.zeros_(self.geometry.weight)

    def describe(self, neighbours: Tensor) -> Tensor:
        """From (..., 9, channels) to (..., DIRECTIONS, values)."""
        hidden = self.refine(self.mix(neighbours.flatten(-2)))
        parts = [
            layer(hidden).reshape(*hidden.shape[:-1], DIRECTIONS, layer.out_features // DIRECTIONS)
            for layer in (self.geometry, self.naming)
        ]
        return torch.cat(parts, dim=-1)


def neighbours_of(rows: Tensor, columns: Tensor, features: Tensor) -> Tensor:
    """Flat indices of the 3x3 cells around each cell, repeating the border."""
    height, width = features.shape[-2:]
    steps = torch.tensor([-1, 0, 1], device=rows.device)
    near_rows = (rows[:, None] + steps.repeat_interleave(3)).clamp(min=0).clamp(max=height - 1)
    near_columns = (columns[:, None] + steps.repeat(3)).clamp(min=0).clamp(max=width - 1)
    return near_rows * width + near_columns


class Detector(nn.Module):
    def __init__(self, classes: int, channels: int = 1) -> None:
        super().__init__()
        self.stem = Stem(channels, 24)
        self.at_8 = nn.Sequential(conv(24, 48, 3, 2), Residual(conv(48, 32), conv(32, 48)))
        self.at_16 = nn.Sequential(conv(48, 64, 3, 2), Residual(conv(64, 32), conv(32, 64)))
        self.context = nn.Sequential(conv(64, 48, 1), nn.Upsample(scale_factor=2))
        self.fine = conv(48, 48)
        self.coarse = nn.Sequential(
            conv(64, 48, 3, 2), *(Residual(conv(48, 48, d=spacing)) for spacing in (1, 2, 4))
        )
        self.heads = nn.ModuleList([Head(48, classes), Head(48, classes)])

    def levels(self, images: Tensor) -> list[tuple[Head, Tensor]]:
        """Each level's head and features, from uint8 (batch, height, width, channels)."""
        at_8 = self.at_8(self.stem(images))
        at_16 = self.at_16(at_8)
        features = self.fine(at_8 + self.context(at_16)), self.coarse(at_16)
        heads = [head for head in self.heads if isinstance(head, Head)]
        return list(zip(heads, features, strict=True))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs that `linewatch.detect.encoding` describes.

        A batch shares one list: the anchors that any of its frames proposes.
        """
        all_anchors, all_values = [], []
        for (head, features), stride in zip(self.levels(images), STRIDES_PX, strict=True):
            proposed = head.propose(features).amax(dim=1) > PROPOSAL_LOGIT
            wanted = proposed.int().amax(dim=0)
            rows, columns = torch.nonzero(wanted).unbind(1)
            # Cell (0, 0) is always described, as some runtimes mishandle empty tensors.
            rows, columns = (torch.cat([index, index.new_zeros(1)]) for index in (rows, columns))
            cells = features.permute(0, 2, 3, 1).flatten(1, 2)
            values = head.describe(cells[:, neighbours_of(rows, columns, features)])
            own = proposed.flatten(1)[:, rows * features.shape[-1] + columns]
            scores = values[..., SCORE] - 100 * (~own).float()[..., None]
            values = torch.cat([scores[..., None], values[..., SCORE + 1 :]], dim=-1)
            cell, heading = torch.nonzero(scores.amax(dim=0) > LISTING_LOGIT).unbind(1)
            x, y = (index[cell] * stride + stride // 2 for index in (columns, rows))
            all_anchors.append(torch.stack([x, y, torch.full_like(x, stride), heading], dim=1))
            all_values.append(values.flatten(1, 2)[:, cell * DIRECTIONS + heading])
        anchors = torch.cat(all_anchors).int()[None].expand(images.shape[0], -1, -1)
        return anchors, torch.cat(all_values, dim=1)


def adopt(network: Detector, path: Path) -> None:
    """Start from saved weights, whatever classes and colour channels they were trained for."""
    own = network.state_dict()
    saved = torch.load(path, map_location="cpu")
    if saved["stem.weight"].shape != own["stem.weight"].shape:
        grey = saved["stem.weight"].sum(dim=1, keepdim=True)
        saved["stem.weight"] = grey.expand_as(own["stem.weight"]) / own["stem.weight"].shape[1]
    network.load_state_dict(own | {k: v for k, v in saved.items() if v.shape == own[k].shape})
