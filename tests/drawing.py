"""Test pictures, drawn in another way than the renderer that the models were trained on."""

import cv2
import numpy as np

from linewatch.boxes import corners

OVERSAMPLING = 3


def draw(boxes, shape=(480, 640), ground=60, tones=(130, 210), seed=0):
    """Rods with a dark rim and a bright core, the later on top, on a noisy table."""
    rng = np.random.default_rng(seed)
    large = np.full(np.multiply(shape, OVERSAMPLING), ground, np.uint8)
    for box in np.array(boxes, float).reshape(-1, 5):
        tone = rng.uniform(*tones)
        layers = [
            (1.4, 1.18, ground * 0.6),
            (0, 1, tone * 0.7),
            (0, 0.7, tone * 0.88),
            (0, 0.35, tone),
        ]
        for longer, wider, level in layers:
            layer = box * [1, 1, 1, wider, 1] + [0, 0, longer - 0.3, -0.3, 0]
            points = (corners(layer[None])[0] * OVERSAMPLING - 0.5) * 16
            cv2.fillConvexPoly(large, points.round().astype(np.int32), level, cv2.LINE_8, 4)
    small = cv2.resize(large, shape[::-1], interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), 0.6) + rng.normal(0, 2.5, shape)
    return small.clip(0, 255).astype(np.uint8)


def hulls(shape=(480, 640), pitch=44, seed=0):
    """Hulls of 28 x 8 px at any angle, on a grid so that none touch."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[30 : shape[0] - 25 : pitch, 30 : shape[1] - 25 : pitch].reshape(2, -1)
    count = len(x)
    places = np.column_stack([x, y]) + rng.uniform(-3, 3, (count, 2))
    return np.column_stack(
        [places, rng.uniform(25, 31, count), np.full(count, 8), rng.uniform(0, np.pi, count)]
    )


def with_long_one(length_px=150, angle=0.4):
    """Hulls, some of them lying across a long one."""
    return np.vstack([[320, 240, length_px, 8, angle], hulls()])


def encoded(image, suffix=".png", *options):
    return cv2.imencode(suffix, image, list(options))[1].tobytes()
