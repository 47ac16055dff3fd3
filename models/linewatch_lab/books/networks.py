"""The two networks of the `ladder` method: one finds the spine, and one reads it fold by fold."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linewatch.detect.books.strip import CELL_COLUMNS, MARGIN_COLUMNS, PAPER_LEVEL
from linewatch_lab.training.detector import Residual, conv

Pair = tuple[int, int]


def _layer(inputs: int, outputs: int, size: Pair, stride: Pair, spacing: Pair) -> nn.Module:
    """Unlike `conv`, each setting may differ between rows and columns."""
    rows, columns = (
        (d * (k - 1) + 1 - s) // 2 for k, s, d in zip(size, stride, spacing, strict=True)
    )
    layer = nn.Conv2d(inputs, outputs, size, stride, (rows, columns), spacing, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _spread(channels: int, size: Pair, spacing: Pair) -> nn.Module:
    return Residual(_layer(channels, channels, size, (1, 1), spacing))


class Locator(nn.Module):
    """From a small uint8 frame to the logit of how much of each 2 x 2 block a spine covers."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = conv(1, 16, 6, 4)
        self.middle = nn.Sequential(conv(16, 24, 3, 2), Residual(conv(24, 24)))
        spread = (_spread(32, (3, 3), (spacing, spacing)) for spacing in (1, 2, 4))
        self.coarse = nn.Sequential(conv(24, 32, 3, 2), *spread, conv(32, 24, 1))
        self.merge = conv(24, 16)
        self.edges = conv(16, 12)
        self.answer = nn.Conv2d(12, 4, 1)

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine(images.permute(0, 3, 1, 2).float() / 64 - 1.5)
        middle = self.middle(fine)
        middle = self.merge(middle + functional.interpolate(self.coarse(middle), scale_factor=2))
        fine = self.edges(fine + functional.interpolate(middle, scale_factor=2))
        return functional.pixel_shuffle(self.answer(fine), 2)


class Reader(nn.Module):
    """From a uint8 strip to the `rows` and `cells` that `detect.books.reading` describes.

    A crease too faint to see in one place shows in a whole row, so rows are pooled and read
    together. What they say goes back to the cells, which then know which fold they lie on.
    """

    def __init__(self, channels: int = 24, row_channels: int = 64) -> None:
        super().__init__()
        self.local = nn.Sequential(
            _layer(1, 12, (6, 4), (2, 2), (1, 1)),
            _layer(12, channels, (3, 4), (1, 2), (1, 1)),
            _spread(channels, (3, 3), (1, 1)),
        )
        self.across = nn.Sequential(
            conv(4 * channels, row_channels, 1),
            *(_spread(row_channels, (3, 1), (spacing, 1)) for spacing in (1, 2, 4, 8, 12, 3, 1)),
        )
        self.back = nn.Conv2d(row_channels, channels, 1)
        self.marks = nn.Sequential(
            _spread(channels, (3, 3), (2, 2)), _spread(channels, (3, 3), (3, 1))
        )
        self.row_answer = nn.Conv2d(row_channels, 2 * 3, 1)
        self.cell_answer = nn.Conv2d(channels, 2 * 6, 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.local((images.permute(0, 3, 1, 2).float() - PAPER_LEVEL) / 64)
        margin = MARGIN_COLUMNS // CELL_COLUMNS
        spine = cells[..., margin:-margin]
        ends = cells[..., 1 : 1 + margin - 2] + cells[..., 1 - margin : -1]
        inner_ends = cells[..., margin - 1 : margin + 1] + cells[..., -margin - 1 : 1 - margin]
        pooled = [spine.mean(3), spine.amax(3), ends.mean(3), inner_ends.mean(3)]
        rows = self.across(torch.cat(pooled, dim=1)[..., None])
        cells = self.marks(cells + self.back(rows))
        return _unfolded(self.row_answer(rows), 3)[..., 0], _unfolded(self.cell_answer(cells), 6)


def _unfolded(answer: Tensor, channels: int) -> Tensor:
    """Each row of features answers for two rows of the strip."""
    batch, _, rows, columns = answer.shape
    paired = answer.reshape(batch, channels, 2, rows, columns).transpose(2, 3)
    return paired.reshape(batch, channels, 2 * rows, columns)
