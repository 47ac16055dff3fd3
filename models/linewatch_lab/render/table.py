"""The surface under the parts: mottled, brushed, scratched, with rims and glare."""

import cv2
import numpy as np

from linewatch.boxes import Floats
from linewatch_lab.render.chance import Chance


def table(chance: Chance, shape: tuple[int, int], brightness: float, wear: float = 1) -> Floats:
    """`wear` multiplies the chance of each feature that could be taken for an object."""
    texture = chance.field(shape, chance.log_between(30, 500)) * chance.between(0.02, 0.28)
    if chance.happens(0.6):
        texture += chance.field(shape, chance.log_between(2, 40)) * chance.between(0.01, 0.1)
    if chance.happens(0.5):
        grain = [chance.log_between(15, 300), chance.between(1, 4)]
        chance.shuffle(grain)
        texture += chance.field(shape, *grain) * chance.between(0.02, 0.12)
    if chance.happens(0.1 * wear):
        texture += _weave(chance, shape)
    if chance.happens(0.15 * wear):
        stains = chance.field(shape, chance.log_between(30, 200)) - chance.between(0.8, 1.6)
        texture += np.clip(stains * chance.between(1, 5), 0, 1) * chance.between(-0.4, 0.3)
    if chance.happens(0.35 * wear):
        texture += _scratches(chance, shape, 0.15 * wear)
    surface: Floats = brightness * np.exp(texture * (1 - 0.8 * brightness))
    if chance.happens(0.25 * wear):
        glare = np.maximum(chance.field(shape, chance.log_between(120, 500)), 0)
        surface += glare**2 * chance.between(0.02, 0.12)
    if chance.happens(0.2 * wear):
        surface = _with_rim(chance, surface)
    if wear > 1 and chance.happens(0.15 * wear):
        surface = np.minimum(surface + _glint(chance, shape), 1)
    return np.asarray(surface, np.float32)


def _across(chance: Chance, shape: tuple[int, ...]) -> Floats:
    """Distance from a random line, most often one nearly parallel to a side of the frame."""
    angle = chance.integers(4) * np.pi / 2 + chance.normal(0, 0.04 if chance.happens(0.8) else 1)
    y, x = np.ogrid[: shape[0], : shape[1]]
    x0, y0 = chance.between(0, shape[1]), chance.between(0, shape[0])
    return np.asarray((x - x0) * np.cos(angle) + (y - y0) * np.sin(angle), np.float32)


def _weave(chance: Chance, shape: tuple[int, int]) -> Floats:
    period = chance.log_between(4, 40) / (2 * np.pi)
    waves = np.sin(_across(chance, shape) / period) + np.sin(_across(chance, shape) / period)
    return np.asarray(waves * chance.between(0.02, 0.1))


def _scratches(chance: Chance, shape: tuple[int, int], deep_share: float) -> Floats:
    marks = np.full(shape, 128, np.uint8)
    for _ in range(int(chance.log_between(1, 25) * marks.size / 512**2) + 1):
        start = chance.random(2) * shape[::-1]
        end = start + chance.normal(0, chance.log_between(10, 300), 2)
        ends = start.astype(int).tolist(), end.astype(int).tolist()
        cv2.line(marks, *ends, chance.between(60, 210), 1 + chance.happens(deep_share), cv2.LINE_AA)
    return (marks.astype(np.float32) - 128) / 160


def _glint(chance: Chance, shape: tuple[int, int]) -> Floats:
    """A lamp mirrored in a rounded edge. Unlike a rod it has no ends: it thins and fades."""
    strength = np.clip(chance.field(shape, chance.log_between(80, 400)) * 0.5 + 0.5, 0.01, 1)
    half_px = chance.between(1, 3.2) * (0.5 + 0.5 * strength)
    line = np.exp(-np.minimum((_across(chance, shape) / half_px) ** 2, 30))
    return np.asarray(line * strength * chance.between(0.15, 0.6))


def _with_rim(chance: Chance, surface: Floats) -> Floats:
    """A tray's edge: a step in brightness, with soft ridges and grooves beside it."""
    width = chance.log_between(8, 50)
    distance = _across(chance, surface.shape) + chance.field(surface.shape, 400) * 1.5
    knots = np.linspace(0, width, int(chance.integers(4, 9)))
    gains = np.exp(chance.normal(0, 0.5, len(knots)))
    gains[0], gains[-1] = 1, chance.log_between(0.4, 1.8)
    return np.minimum(surface * np.interp(distance, knots, gains), 1)
