"""ultralytics' own networks with weights that fire, exported by ultralytics itself."""

import cv2
import numpy as np
import onnx
import onnxslim
import torch

import linewatch_lab  # noqa: F401  keeps ultralytics offline

NAMES = {0: "bolt", 1: "no", 2: "écrou: M8"}


def picture(shape=(301, 443), seed=0):
    """Blotches of colour, in RGB."""
    coarse = np.random.default_rng(seed).integers(0, 256, (*np.floor_divide(shape, 12), 3), "u1")
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_NEAREST)


def firing(network, channels=3):
    """An untrained network is silent. This one's layers are scaled to answer to the picture."""
    from ultralytics import YOLO

    torch.manual_seed(0)
    yolo = YOLO(f"{network}.yaml")
    net = type(yolo.model)(yolo.model.yaml | {"channels": channels}, channels, len(NAMES), False)
    net.names, net.args, net.task = NAMES, yolo.model.args, yolo.task
    for name, layer in net.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
            layer.bias.data.fill_(1)  # nearly linear, so that rounding errors do not grow
        elif name.endswith(".2") and isinstance(layer, torch.nn.Conv2d):
            layer.weight.data -= layer.weight.data.mean(dim=1, keepdim=True)
            layer.weight.data *= 2 if "cv3" in name else 0.7
            layer.bias.data.fill_(-2.2 if "cv3" in name else 2.5)
    lesson = np.stack([picture((192, 192), seed) for seed in (1, 2)])[..., :channels]
    with torch.no_grad():
        net.train()(torch.from_numpy(lesson).permute(0, 3, 1, 2) / 255)
    yolo.model = net.eval()
    return yolo


def exported(yolo, folder, *, slim=False, **options):
    """`slim` is what `simplify`, which is on by default, does where its packages are installed."""
    yolo.model.pt_path = str(folder / "best.pt")
    path = yolo.export(format="onnx", simplify=False, **options)
    if slim:
        model = onnx.load(path)
        notes = {entry.key: entry.value for entry in model.metadata_props}
        model = onnxslim.slim(model)
        onnx.helper.set_model_props(model, notes)
        onnx.save(model, path)
    return folder / "best.onnx"
