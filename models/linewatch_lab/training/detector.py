"""A detector: a dense network that proposes anchors, and a head that runs only on those.

Objects cover a few per cent of a frame's cells, so the layers that describe an object cost
a few per cent of what they would as convolutions.
"""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from linewatch.detect.encoding import CLASSES, DIRECTIONS, LISTING_LOGIT, SCORE
from linewatch_lab.training.targets import Level

# The head does not look at a cell whose proposals are all under this logit.
PROPOSAL_LOGIT = -2.0


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, d: int = 1) -> nn.Module:
    """A convolution with its taps `d` apart, normalised and rectified."""
    padding = (d * (size - 1) + 2 - stride) // 2
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv=nn.Conv2d(inputs, outputs, size, stride, padding, d, bias=False),
        bn=nn.BatchNorm2d(outputs),
        act=nn.ReLU(inplace=True),
    )
    return nn.Sequential(layers)


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = features + self.layers(features)
        return result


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
    """A subclass makes the features of each level, and has a head for each."""

    grids: tuple[Level, ...]
    heads: nn.ModuleList

    def __init__(self, design: str, channels: int) -> None:
        """`design` is what `linewatch_lab.training.networks.build` makes such a network from."""
        super().__init__()
        self.design, self.channels = design, channels

    def features(self, images: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def levels(self, images: Tensor) -> list[tuple[Head, Tensor]]:
        """Each level's head and features, from uint8 (batch, height, width, channels)."""
        heads = [head for head in self.heads if isinstance(head, Head)]
        return list(zip(heads, self.features(images), strict=True))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs that `linewatch.detect.encoding` describes.

        A batch shares one list: the anchors that any of its frames proposes.
        """
        all_anchors, all_values = [], []
        for (head, features), grid in zip(self.levels(images), self.grids, strict=True):
            stride = grid.stride_px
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
