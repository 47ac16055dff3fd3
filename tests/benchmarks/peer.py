"""The fastest peer: stock YOLO26n-obb, without NMS, on OpenVINO with uint8 input.

Its time does not depend on its weights, so they are left random.
"""

import warnings
from pathlib import Path

import cv2
import numpy as np

from linewatch.detect.in_process import OpenVino

SHAPE = (2048, 2464)  # 2448 padded to a multiple of 32
CLASSES = 7
FILE = Path("build/peer.onnx")


def export():
    import linewatch_lab  # noqa: F401, I001  keeps ultralytics offline
    import torch
    from ultralytics.nn.tasks import OBBModel

    class WithoutTopK(torch.nn.Module):
        """OpenVINO refuses the head's top-k step, so the threshold is applied in NumPy."""

        def __init__(self):
            super().__init__()
            self.model = OBBModel("yolo26n-obb.yaml", nc=CLASSES, verbose=False).eval()
            head = self.model.model[-1]
            head.end2end, head.export, head.format = True, True, "onnx"
            head.postprocess = lambda predictions: predictions
            self.model.fuse(verbose=False)

        def forward(self, images):
            return self.model(images.permute(0, 3, 1, 2).float() / 255)

    FILE.parent.mkdir(exist_ok=True)
    example = torch.zeros(1, *SHAPE, 3, dtype=torch.uint8)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            WithoutTopK().eval(), (example,), FILE, output_names=["boxes"], dynamo=False
        )


class Peer:
    def __init__(self, streams):
        self._backend = OpenVino(FILE.read_bytes(), streams)

    def boxes(self, path):
        image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        image = cv2.copyMakeBorder(image, 0, 0, 0, SHAPE[1] - image.shape[1], cv2.BORDER_CONSTANT)
        rows = self._backend.infer(image[None])["boxes"][0]
        return rows[np.max(rows[:, 4 : 4 + CLASSES], axis=1) > 0.25]


if __name__ == "__main__":
    export()
