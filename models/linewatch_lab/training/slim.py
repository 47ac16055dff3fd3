"""The slim detector, which the shipped stations run. It suits crowds of small, plain parts."""

import torch
from torch import Tensor, nn

from linewatch.detect.encoding import STRIDES_PX
from linewatch_lab.training.detector import Detector, Head, Residual, conv
from linewatch_lab.training.targets import Level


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
        # Four pixels of a row stand as channels. The sums are the same, and take half the time.
        outputs, channels = self.weight.shape[:2]
        fours = images.reshape(*images.shape[:2], -1, 4 * channels).permute(0, 3, 1, 2).float()
        weight = nn.functional.pad(weight, (2, 2)).reshape(outputs, channels, 8, 3, 4)
        weight = weight.permute(0, 4, 1, 2, 3).reshape(outputs, 4 * channels, 8, 3)
        if torch.onnx.is_in_onnx_export():  # the file holds the result, not how it is worked out
            weight = torch.from_numpy(weight.numpy(force=True))
        features = nn.functional.conv2d(fours, weight, None, (4, 1), (2, 1))
        return torch.relu_(self.norm(features))


class Slim(Detector):
    grids = Level(STRIDES_PX[0], up_to_px=41), Level(STRIDES_PX[1], from_px=31)

    def __init__(self, classes: int, channels: int = 1) -> None:
        super().__init__("slim", channels)
        self.stem = Stem(channels, 24)
        self.at_8 = nn.Sequential(conv(24, 48, 3, 2), Residual(conv(48, 32), conv(32, 48)))
        self.at_16 = nn.Sequential(conv(48, 64, 3, 2), Residual(conv(64, 32), conv(32, 64)))
        self.context = nn.Sequential(conv(64, 48, 1), nn.Upsample(scale_factor=2))
        self.fine = conv(48, 48)
        self.coarse = nn.Sequential(
            conv(64, 48, 3, 2), *(Residual(conv(48, 48, d=spacing)) for spacing in (1, 2, 4))
        )
        self.heads = nn.ModuleList([Head(48, classes), Head(48, classes)])

    def features(self, images: Tensor) -> list[Tensor]:
        at_8 = self.at_8(self.stem(images))
        at_16 = self.at_16(at_8)
        return [self.fine(at_8 + self.context(at_16)), self.coarse(at_16)]
