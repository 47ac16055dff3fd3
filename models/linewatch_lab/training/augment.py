"""Changes to a labelled picture that leave its labels true."""

from dataclasses import replace

import cv2
import numpy as np

from linewatch.boxes import Pixels, clipped, direction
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


def cropped(chance: Chance, sample: Sample, side_px: int, *, turning: bool) -> Sample:
    """A square, zoomed a little and most often near an object. Upright boxes allow no turning."""
    size = np.array(sample.image.shape[1::-1])
    zoom = chance.log_between(0.85, 1.2)
    angle = chance.between(0, 2 * np.pi) if turning and chance.happens(0.7) else 0.0
    centre = chance.random(2) * size
    if len(sample.boxes) and chance.happens(0.6):
        centre = chance.choice(sample.boxes)[:2] + chance.uniform(-0.4, 0.4, 2) * side_px
    margin = np.minimum(0.45 * side_px / zoom, size / 2)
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
    kept_share = clipped(boxes, side_px, side_px)[:, 2] / boxes[:, 2]
    near = kept_share > 0
    visible = (sample.visible_share * kept_share)[near]
    return Sample(np.asarray(image), boxes[near], sample.classes[near], visible)
