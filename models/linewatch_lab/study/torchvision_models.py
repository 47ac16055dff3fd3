"""torchvision's Faster R-CNN and SSD, for comparison. Their boxes are upright."""

import time
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchvision.models import detection
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from linewatch.boxes import Pixels, canonical, corners
from linewatch.preprocess.filters import apply_steps
from linewatch.records import Objects
from linewatch.station.settings import Capture
from linewatch_lab.render.chance import Chance
from linewatch_lab.study.model import (
    MAX_OBJECTS,
    RIVALS_LOWEST_CONFIDENCE,
    Model,
    Order,
    fitting_weights,
)
from linewatch_lab.training.fit import best_device

NAMES = (*(f"fasterrcnn-resnet{n}" for n in (18, 50, 101)), "ssd-vgg16", "ssdlite-mobilenet")
_RATE = 0.0004


def _network(name: str, classes: int, side_px: int | None) -> Any:
    """With random weights, as the others would be downloaded. Class 0 is the background."""
    if name.startswith("fasterrcnn"):
        backbone = resnet_fpn_backbone(
            backbone_name=name.partition("-")[2],
            weights=None,
            norm_layer=torch.nn.BatchNorm2d,
            trainable_layers=5,
        )
        return detection.FasterRCNN(
            backbone,
            classes + 1,
            min_size=side_px or 800,
            max_size=side_px or 1333,
            box_score_thresh=RIVALS_LOWEST_CONFIDENCE,
            box_detections_per_img=MAX_OBJECTS,
        )
    build = detection.ssd300_vgg16 if "vgg" in name else detection.ssdlite320_mobilenet_v3_large
    network = build(
        num_classes=classes + 1,
        weights_backbone=None,
        score_thresh=RIVALS_LOWEST_CONFIDENCE,
        detections_per_img=MAX_OBJECTS,
        topk_candidates=MAX_OBJECTS,
    )
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 0.1  # at SSDlite's 0.03, the statistics lag a short training
    if side_px:
        network.transform.fixed_size, network.anchor_generator.steps = (side_px, side_px), None
    return network


def train(order: Order) -> Model:
    """By AdamW. Its own augmentation is the horizontal flip of torchvision's reference recipe."""
    torch.manual_seed(order.seed)
    dataset, chance, device = order.dataset, Chance(order.seed), best_device()
    network = _network(order.model, len(dataset.classes), order.resolution_px).to(device).train()
    if order.weights:
        own, given = network.state_dict(), torch.load(order.weights, map_location=device)
        network.load_state_dict(own | fitting_weights(own, given, order.model))

    def tensor(image: Pixels) -> Tensor:
        return torch.tensor(image.copy(), device=device).permute(2, 0, 1) / 255

    def example(index: int) -> tuple[Tensor, dict[str, Tensor]]:
        sample = dataset.load(dataset.splits["train"][index], Capture(colour=True))
        image, points = apply_steps(sample.image, order.steps), corners(sample.boxes)
        if order.augment and chance.happens(0.5):
            image, points = image[:, ::-1], points * (-1, 1) + (image.shape[1], 0)
        boxes = torch.tensor(np.hstack([points.min(axis=1), points.max(axis=1)]), device=device)
        labels = torch.tensor(sample.classes + 1, device=device)
        return tensor(image), {"boxes": boxes.float(), "labels": labels}

    optimiser = torch.optim.AdamW(network.parameters(), _RATE)
    step, started, budget = 0, time.monotonic(), order.budget
    while (done := max(step / budget.steps, (time.monotonic() - started) / budget.seconds)) < 1:
        step += 1
        chosen = chance.integers(len(dataset.splits["train"]), size=order.batch).tolist()
        images, targets = zip(*map(example, chosen), strict=True)
        optimiser.zero_grad()
        torch.autograd.backward(list(network(list(images), list(targets)).values()))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10, error_if_nonfinite=True)
        optimiser.param_groups[0]["lr"] = _RATE * min(step / 10, 1 - done)
        optimiser.step()
    torch.save(network.eval().state_dict(), weights := order.folder / "model.pt")

    @torch.no_grad()
    def find(image: Pixels) -> Objects:
        found = {key: value.cpu().numpy() for key, value in network([tensor(image)])[0].items()}
        low, high = found["boxes"][:, :2], found["boxes"][:, 2:]
        boxes = canonical(np.column_stack([(low + high) / 2, high - low, np.zeros(len(low))]))
        cut = np.zeros(len(boxes), bool)
        objects = Objects(dataset.classes, boxes, found["labels"] - 1, found["scores"], cut)
        return objects[objects.width_px > 0]

    return Model.of_rival(find, order.steps, weights)
