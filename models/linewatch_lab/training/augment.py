"""Changes to a labelled picture that leave its labels true."""

from dataclasses import replace

import cv2
import numpy as np

from linewatch.boxes import Pixels, clipped, corners, direction
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample


def mirrored(chance: Chance, sample: Sample) -> Sample:
    """One of the eight flips and quarter turns."""
    image, boxes = sample.image, sample.boxes.copy()
    if chance.happens(0.5):
        image = np.asarray(cv2.transpose(image))
        boxes = boxes[:, [1, 0, 2, 3, 4]]
        boxes[:, 4] = np.pi / 2 - boxes[:, 4]
    for axis in (0, 1):
        if chance.happens(0.5):
            image = np.asarray(cv2.flip(image, 1 - axis))
            boxes[:, axis] = image.shape[1 - axis] - boxes[:, axis]
            boxes[:, 4] *= -1
    return replace(sample, image=image, boxes=boxes)


def exposed(chance: Chance, image: Pixels) -> Pixels:
    """Another exposure, tone curve and, for colour, white balance."""
    levels = (np.arange(256) / 255) ** chance.log_between(0.75, 1.3)
    gain = chance.log_between(0.75, 1.2) if chance.happens(0.85) else chance.between(0.4, 0.8)
    balance = np.exp(chance.normal(0, 0.04, image.shape[2:] or 1))
    curves = (levels[:, None] * gain * balance + chance.between(-0.03, 0.06)) * 255
    return np.asarray(cv2.LUT(image, np.clip(curves + 0.5, 0, 255).astype(np.uint8)[:, None]))


def cropped(
    chance: Chance, sample: Sample, side_px: int, zoom: float = 1, angle: float = 0
) -> Sample:
    """A square of the zoomed and turned picture, most often with some object whole in it."""
    size, reach_px = np.array(sample.image.shape[1::-1]), side_px / zoom / 2
    centre = chance.random(2) * size
    margin = np.minimum(0.8 * reach_px, 0.35 * size)
    if len(sample.boxes) and chance.happens(0.75):
        # Rare classes are shown more often than their share.
        weights = np.bincount(sample.classes)[sample.classes] ** -0.5
        box = chance.choice(sample.boxes, p=weights / weights.sum())
        centre = box[:2] + chance.uniform(-1, 1, 2) * max(reach_px - box[2] / 2, reach_px / 4)
        margin = np.minimum(margin, np.minimum(box[:2], size - box[:2]) + reach_px / 2)
    centre = np.clip(centre, margin, size - margin)
    linear = direction(np.array([angle, angle + np.pi / 2])).T * zoom
    shift = side_px / 2 - linear @ centre
    # OpenCV counts from the middle of the first pixel, and boxes from its corner.
    matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    image = cv2.warpAffine(
        sample.image, matrix, (side_px, side_px), flags=cv2.INTER_CUBIC,
        borderValue=cv2.mean(sample.image[::16, ::16]),
    )  # fmt: skip
    old = sample.boxes
    boxes = np.column_stack([old[:, :2] @ linear.T + shift, old[:, 2:4] * zoom, old[:, 4] + angle])
    return Sample(np.asarray(image), boxes, sample.classes, sample.visible_share)


def cut_to_frame(sample: Sample) -> Sample:
    """The boxes as a labeller would draw them, and how much of each object is left."""
    size, whole = sample.image.shape[1::-1], sample.boxes
    boxes = clipped(whole, *size)
    square_on = np.abs(np.sin(2 * whole[:, 4])) < 1e-6
    points = corners(whole[square_on]).clip(0, size)
    low, high = points.min(axis=1), points.max(axis=1)
    boxes[square_on] = np.column_stack([(low + high) / 2, high - low, np.zeros(len(low))])
    kept_share = boxes[:, 2] * boxes[:, 3] / (whole[:, 2] * whole[:, 3])
    near = kept_share > 0
    visible = sample.visible_share * kept_share
    return Sample(sample.image, boxes[near], sample.classes[near], visible[near])


def side_by_side(first: Sample, second: Sample, axis: int) -> Sample:
    """One picture of two, along x (0) or y (1)."""
    moved = second.boxes.copy()
    moved[:, axis] += first.image.shape[1 - axis]
    return Sample(
        np.concatenate([first.image, second.image], axis=1 - axis),
        np.concatenate([first.boxes, moved]),
        np.concatenate([first.classes, second.classes]),
        np.concatenate([first.visible_share, second.visible_share]),
    )
