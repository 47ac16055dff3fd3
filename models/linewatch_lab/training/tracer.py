"""The tracer: a network that follows one rod along a straightened strip.

Two hulls end to end differ from one long hull by a fraction of a pixel in line, or a shade in
brightness. With rotation and scale taken out, a small network can see that.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linewatch.boxes import Floats, Pixels
from linewatch.detect import strips
from linewatch_lab.render.chance import Chance
from linewatch_lab.training.detector import Residual, conv

_STRIDE = 4


def _along(channels: int, spacing: int) -> nn.Module:
    layer = nn.Conv2d(channels, channels, (1, 3), padding=(0, spacing), dilation=(1, spacing))
    return Residual(layer, nn.BatchNorm2d(channels), nn.ReLU(inplace=True))


class Tracer(nn.Module):
    """From uint8 strips to (batch, 2, COLUMNS).

    For each column: the logit that the object at the strip's centre reaches it, hidden or not,
    and how many rows that object's axis lies below the middle there. A scratch reaches nowhere.

    Each column is compared first with the centre, which another object may cover, and then with
    the columns where that first reading finds the object in plain view.
    """

    def __init__(self, channels: int = 64) -> None:
        super().__init__()
        self.profile = nn.Sequential(
            conv(1, 16, 4, 2),
            conv(16, 32, 3, 2),
            Residual(conv(32, 16), conv(16, 32, 1)),
            nn.Conv2d(32, channels, (strips.ROWS // _STRIDE, 2), padding=(0, 1), dilation=(1, 2)),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
            _along(channels, 1),
        )
        self.seed = nn.Linear(6 * channels, channels)
        self.place = nn.Parameter(torch.randn(channels * strips.COLUMNS // _STRIDE) * 0.1)
        self.compare = conv(2 * channels, channels, 1)
        self.follow = nn.Sequential(*(_along(channels, spacing) for spacing in (1, 2, 4, 8, 3, 1)))
        self.in_view = nn.Conv2d(channels, 1, 1)
        self.look = nn.Conv2d(channels, channels, 1, bias=False)
        self.recompare = conv(channels, channels, 1)
        self.refollow = nn.Sequential(*(_along(channels, spacing) for spacing in (1, 2, 4, 8)))
        self.answer = nn.Conv2d(channels, 2 * _STRIDE, 1)

    def forward(self, images: Tensor) -> Tensor:
        pixels = images.permute(0, 3, 1, 2).float()
        core = pixels[..., strips.COLUMNS // 2 - 20 : strips.COLUMNS // 2 + 20]
        mean = core.mean(dim=(2, 3), keepdim=True)
        contrast = (core - mean).abs().mean(dim=(2, 3), keepdim=True) + 2
        profile = self.profile((pixels - mean) / contrast)
        middle = strips.COLUMNS // _STRIDE // 2
        seed = self.seed(profile[..., middle - 3 : middle + 3].flatten(1))[..., None, None]
        features = self.compare(torch.cat([profile, (profile - seed).abs()], dim=1))
        features = self.follow(features + self.place.view(1, -1, 1, 2 * middle))
        look = self.look(profile)
        own = (look * self.in_view(features).softmax(dim=3)).sum(dim=3, keepdim=True)
        features = self.refollow(features + self.recompare((look - own).abs()))
        answer: Tensor = self.answer(features).reshape(-1, 2, _STRIDE, 2 * middle)
        return answer.transpose(2, 3).flatten(2)


def tracing_loss(
    network: Tracer, chance: Chance, images: Pixels, truth: Floats, weights: Floats
) -> tuple[dict[str, Tensor], Floats]:
    """The losses, and how many columns of each strip the network got wrong."""
    if chance.happens(0.5):
        images, truth = images[:, ::-1], truth * [1, 1, -1, -1]
    if chance.happens(0.5):
        images, truth = images[:, :, ::-1], truth[:, [1, 0, 2, 3]] * [-1, -1, 1, -1]
    reaches, offsets = network(torch.tensor(images.copy(), device=network.place.device)).unbind(1)
    start, end, offset, slope = reaches.new_tensor(truth)[..., None].unbind(1)
    positions = reaches.new_tensor(strips.POSITIONS)
    member = (torch.minimum(positions - start, end - positions) + 0.5).clamp(0, 1)
    astray = functional.smooth_l1_loss(
        offsets, offset + slope * positions, beta=0.3, reduction="none"
    )
    stake = reaches.new_tensor(weights / weights.mean())[:, None]
    losses = {
        "reach": functional.binary_cross_entropy_with_logits(reaches, member, stake) * 20,
        "axis": (astray * member * stake).sum() / member.sum(),
    }
    return losses, (reaches.detach().sigmoid() - member).abs().sum(dim=1).cpu().numpy()
