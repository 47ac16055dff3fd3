"""DYNet's two networks, after "DYNet: A Printed Book Detection Model Using Dual Kernel Neural
Networks".

The paper's boxes are upright. These also have an angle, since a book may lie at any.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from linewatch_lab.training.detector import Residual

# CSPDarknet-53: the channels at each stride from 1 to 32, and the residual blocks from 2 to 32.
_CHANNELS = (32, 64, 128, 256, 512, 1024)
_BLOCKS = (1, 2, 8, 8, 4)
_VALUES = 7


def _unit(inputs: int, outputs: int, size: int, stride: int = 1, *, mish: bool = True) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.Mish() if mish else nn.LeakyReLU(0.1))


class Head(nn.Module):
    """A row for each cell: a logit, then the box as `linewatch.detect.books.dynet` describes it."""

    def __init__(self, channels: int, stride_px: int, anchor_px: tuple[int, int]) -> None:
        super().__init__()
        self.stride_px, self.anchor_px = stride_px, anchor_px
        self.answer = nn.Conv2d(channels, _VALUES, 1)
        with torch.no_grad():
            self.answer.weight *= 0.1
            self.answer.bias = nn.Parameter(torch.tensor([-4.0] + [0.0] * (_VALUES - 1)))

    def forward(self, features: Tensor) -> Tensor:
        logit, x, y, length, width, cos, sin = self.answer(features).unbind(1)
        rows, columns = (torch.arange(side, device=x.device) + 0.5 for side in x.shape[1:])
        place = (columns + 2 * x) * self.stride_px, (rows[:, None] + 2 * y) * self.stride_px
        size = length.exp() * self.anchor_px[0], width.exp() * self.anchor_px[1]
        return torch.stack([logit, *place, *size, cos, sin], dim=3)


class Boxes(nn.Module):
    """From uint8 pictures to `boxes`."""

    def levels(self, pixels: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def heads(self, images: Tensor) -> list[Tensor]:
        return self.levels(images.permute(0, 3, 1, 2).float() / 128 - 0.5)

    def forward(self, images: Tensor) -> Tensor:
        cells = torch.cat([level.flatten(1, 2) for level in self.heads(images)], dim=1)
        return torch.cat([cells[..., :1].sigmoid(), cells[..., 1:]], dim=2)


class Rpm(Boxes):
    """The region prediction module: 19 convolutions, with three double residuals, and one head."""

    def __init__(self, width: float = 1) -> None:
        super().__init__()
        channels = [round(count * width) for count in _CHANNELS[:5]]
        layers = [_unit(a, b, 3, 2, mish=False) for a, b in pairwise([1, *channels[:2]])]
        for inputs, count in pairwise(channels[1:]):
            inner = (
                Residual(
                    _unit(count, count // 2, 3, mish=False), _unit(count // 2, count, 3, mish=False)
                )
                for _ in range(2)
            )
            layers += [_unit(inputs, count, 3, 2, mish=False), Residual(*inner)]
        self.layers = nn.Sequential(*layers, _unit(channels[-1], channels[-1], 3, mish=False))
        self.head = Head(channels[-1], 32, (280, 64))

    def levels(self, pixels: Tensor) -> list[Tensor]:
        return [self.head(self.layers(pixels))]


class CrossStage(nn.Module):
    """Halves the picture. Half of the channels then pass the residual blocks by."""

    def __init__(self, inputs: int, outputs: int, blocks: int) -> None:
        super().__init__()
        half = outputs // 2
        self.down = _unit(inputs, outputs, 3, 2)
        self.bypass = _unit(outputs, half, 1)
        stack = (Residual(_unit(half, half, 1), _unit(half, half, 3)) for _ in range(blocks))
        self.blocks = nn.Sequential(_unit(outputs, half, 1), *stack, _unit(half, half, 1))
        self.join = _unit(2 * half, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        features = self.down(features)
        joined: Tensor = self.join(torch.cat([self.blocks(features), self.bypass(features)], dim=1))
        return joined


class Stsm(Boxes):
    """The suspicious target search module: CSPDarknet-53 with Mish, and heads at four strides."""

    def __init__(self, width: float = 1, depth: float = 1) -> None:
        super().__init__()
        channels = [round(count * width) for count in _CHANNELS]
        self.stem = _unit(1, channels[0], 3)
        self.stages = nn.ModuleList(
            CrossStage(*pair, max(round(blocks * depth), 1))
            for pair, blocks in zip(pairwise(channels), _BLOCKS, strict=True)
        )
        self.necks, self.branches = nn.ModuleList(), nn.ModuleList()
        above = 0
        for stride_px, count in zip((32, 16, 8, 4), channels[:1:-1], strict=True):
            half = count // 2
            neck = _unit(count + above, half, 1), _unit(half, count, 3), _unit(count, half, 1)
            self.necks.append(nn.Sequential(*neck))
            head = Head(count, stride_px, (2 * stride_px, 2 * stride_px))
            self.branches.append(nn.Sequential(_unit(half, count, 3), head))
            above = half

    def levels(self, pixels: Tensor) -> list[Tensor]:
        pyramid = [self.stem(pixels)]
        for stage in self.stages:
            pyramid.append(stage(pyramid[-1]))
        levels, above = [], list[Tensor]()
        for neck, branch in zip(self.necks, self.branches, strict=True):
            features = neck(torch.cat([pyramid.pop(), *above], dim=1))
            levels.append(branch(features))
            above = [functional.interpolate(features, scale_factor=2)]
        return levels
