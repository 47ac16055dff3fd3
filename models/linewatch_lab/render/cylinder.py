"""An upright cylinder of some material, seen from above at a slant."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Floats

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Material:
    """`colour` is red, green and blue. The others are strengths, from 0 to 1."""

    colour: Colour
    gloss: float = 0.2
    mirror: float = 0
    clear: float = 0
    grain: float = 0


@dataclass(frozen=True)
class Cylinder:
    """`x_px` and `y_px` are the middle of the top face, and `height_px` is the side's, as seen."""

    x_px: float
    y_px: float
    radius_px: float
    height_px: float
    squash: float  # the top face's short axis over its long one
    light: float  # radians round the cylinder from the camera

    @property
    def box(self) -> Floats:
        tall = 2 * self.radius_px * self.squash + self.height_px
        return np.array([self.x_px, self.y_px + self.height_px / 2, 2 * self.radius_px, tall, 0])


def draw_cylinder(scene: Floats, cylinder: Cylinder, material: Material) -> None:
    """Paint it on an RGB scene. Nothing outside its box changes."""
    x, y, wide, tall, _ = cylinder.box
    window = np.s_[
        max(int(y - tall / 2), 0) : math.ceil(y + tall / 2),
        max(int(x - wide / 2), 0) : math.ceil(x + wide / 2),
    ]
    behind = scene[window]
    if not behind.size:
        return
    rows, columns = np.indices(behind.shape[:2]) + 0.5
    u = (columns + window[1].start - cylinder.x_px) / cylinder.radius_px
    v = (rows + window[0].start - cylinder.y_px) / (cylinder.radius_px * cylinder.squash)
    depth = cylinder.height_px / (cylinder.radius_px * cylinder.squash)
    radius = np.hypot(u, v)
    top = radius < 1
    body = np.hypot(u, v - v.clip(0, depth)) < 1
    around = np.arcsin(u.clip(-1, 1))
    facing = np.cos(around - cylinder.light).clip(0)
    shade = np.where(top, 0.95 + 0.06 * u * math.sin(cylinder.light), 0.42 + 0.45 * facing)
    shade *= 1 + 0.25 * material.grain * np.sin(11 * np.where(top, np.hypot(u + 0.3, v), around))
    glint = np.exp(-(((around - cylinder.light / 2) / 0.13) ** 2)) * ~top
    rim = np.exp(-(((radius - 0.94) / 0.07) ** 2))
    # Turned metal is bright along the light on its face, and mirrors what stands round its side.
    spokes = np.cos(2 * (np.arctan2(v, u) - cylinder.light))
    bands = np.where(top, 0.9 + 0.3 * spokes, 0.9 + 0.45 * np.cos(5 * (around - cylinder.light)))
    soft = cv2.blur(behind, (1 + int(cylinder.radius_px / 3),) * 2)
    mirrored = bands[..., None] * np.where(top[..., None], 1, 0.6 + soft[:, ::-1])
    colour = np.array(material.colour)
    paint = colour * shade[..., None] * (1 + material.mirror * (mirrored - 1))
    # Fluorescent acrylic tints what lies behind it, and glows at its edges.
    edges = (rim + np.abs(u) ** 10)[..., None]
    paint += material.clear * (colour * (0.22 + 0.9 * (behind + soft) / 2 + 0.5 * edges) - paint)
    paint += material.gloss * (glint + 0.25 * rim)[..., None]
    behind[body] = paint[body]
