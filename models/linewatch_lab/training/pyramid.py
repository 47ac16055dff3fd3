"""A detector on a pre-trained backbone. It suits real photos, and objects of many sizes."""

from torch import Tensor, nn
from torch.nn import functional

from linewatch_lab.training.backbones import Backbone
from linewatch_lab.training.detector import Detector, Head, Residual, conv
from linewatch_lab.training.targets import Level

_WIDTH = 64


class Pyramid(Detector):
    grids = Level(8, up_to_px=44), Level(16, 34, 140), Level(32, from_px=110)

    def __init__(self, design: str, backbone: Backbone, classes: int, channels: int) -> None:
        super().__init__(design, channels)
        self.backbone = backbone
        at_4, at_8, at_16 = backbone.widths
        # The first layers' detail is what tells an 8 px object from the grain of its ground.
        self.from_4 = conv(at_4, _WIDTH, 2, 2)
        self.from_8 = conv(at_8, _WIDTH, 1)
        self.from_16 = conv(at_16, _WIDTH, 1)
        self.coarse = nn.Sequential(
            conv(at_16, _WIDTH, 3, 2), *(Residual(conv(_WIDTH, _WIDTH, d=d)) for d in (1, 2))
        )
        self.middle = Residual(conv(_WIDTH, _WIDTH), conv(_WIDTH, _WIDTH))
        self.fine = Residual(conv(_WIDTH, _WIDTH // 2), conv(_WIDTH // 2, _WIDTH))
        self.heads = nn.ModuleList(Head(_WIDTH, classes) for _ in self.grids)

    def features(self, images: Tensor) -> list[Tensor]:
        pixels = images.permute(0, 3, 1, 2).float()
        at_4, at_8, at_16 = self.backbone(pixels.expand(-1, 3, -1, -1))
        coarse = self.coarse(at_16)
        middle = self.middle(self.from_16(at_16) + _doubled(coarse, at_16))
        fine = self.fine(self.from_4(at_4) + self.from_8(at_8) + _doubled(middle, at_8))
        return [fine, middle, coarse]


def _doubled(features: Tensor, like: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(features, scale_factor=2)
    return doubled[..., : like.shape[2], : like.shape[3]]
