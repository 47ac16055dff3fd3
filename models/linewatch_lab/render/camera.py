"""From a painted scene to the picture that a camera would save."""

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch_lab.render.chance import Chance


def photograph(chance: Chance, scene: Floats, part_width_px: float) -> Pixels:
    """Uneven light, blur, sharpening, noise and compression, each by chance."""
    lighting = chance.field(scene.shape, chance.log_between(250, 1200)) * chance.between(0, 0.2)
    image = np.asarray(scene * np.exp(lighting), np.float32)
    image /= max(float(np.percentile(image[::4, ::4], 98)) / chance.between(0.85, 1.08), 1)
    blur_px = chance.log_between(0.35, 1.25) * max(part_width_px / 8, 0.7)
    smear = chance.between(1.2, 1.8) if chance.happens(0.1) else 1
    image = np.asarray(cv2.GaussianBlur(image, (0, 0), blur_px * smear, sigmaY=blur_px))
    if chance.happens(0.2):
        soft = cv2.GaussianBlur(image, (0, 0), chance.between(1, 2.5))
        image += (image - soft) * chance.between(0.3, 1.3)
    noise = chance.field(scene.shape, 1 if chance.happens(0.7) else chance.between(1.2, 2))
    image += noise * chance.log_between(0.003, 0.03)
    pixels: Pixels = np.clip(image * 255 + 0.5, 0, 255).astype(np.uint8)
    if chance.happens(0.6):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(chance.integers(60, 96))]
        saved = cv2.imencode(".jpg", pixels, quality)[1]
        return np.asarray(cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE))
    return pixels
