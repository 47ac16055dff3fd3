"""The factory paper's scene: 15 workpieces that differ only in material, each in the same places.

The factory behind them is built of black, red and bare aluminium parts on a grey plate. So some
materials resemble it, and nothing in it is yellow, orange, white or wooden.
"""

from dataclasses import replace

import cv2
import numpy as np

from linewatch.boxes import Floats, canonical, corners, direction
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.cylinder import Cylinder, Material, draw_cylinder
from linewatch_lab.sample import Sample

MATERIALS = {
    "white": Material((0.93, 0.93, 0.9)),
    "yellow": Material((0.95, 0.8, 0.08)),
    "blue": Material((0.08, 0.25, 0.8)),
    "red": Material((0.75, 0.09, 0.08)),
    "grey": Material((0.5, 0.51, 0.53)),
    "black": Material((0.09, 0.09, 0.1)),
    "acrylic-yellow": Material((0.85, 1, 0.15), gloss=0.6, clear=0.85),
    "acrylic-orange": Material((1, 0.5, 0.06), gloss=0.6, clear=0.85),
    "acrylic-red": Material((0.95, 0.1, 0.12), gloss=0.6, clear=0.85),
    "acrylic-blue": Material((0.25, 0.5, 1), gloss=0.6, clear=0.85),
    "aluminium": Material((0.76, 0.77, 0.79), gloss=0.4, mirror=0.7),
    "steel": Material((0.48, 0.48, 0.5), gloss=0.6, mirror=1),
    "brass": Material((0.78, 0.62, 0.24), gloss=0.5, mirror=0.9),
    "light-wood": Material((0.86, 0.72, 0.5), gloss=0, grain=0.4),
    "dark-wood": Material((0.42, 0.26, 0.14), gloss=0, grain=0.8),
}
CLASSES = tuple(MATERIALS)
_FACTORY = ("black", "black", "black", "red", "red", "aluminium")
_PAINTED_PX = 256  # smaller frames are painted at this size and shrunk, for smooth edges


def random_place(chance: Chance, side_px: int = 640) -> list[Sample]:
    """A frame for each material. View, light, background and noise are the same in all."""
    side = max(side_px, _PAINTED_PX)
    slant, radius = chance.between(0.35, 1.1), side * chance.between(0.07, 0.12)
    x, y = chance.uniform(0.14, 0.86) * side, chance.uniform(0.14, 0.76) * side
    piece = Cylinder(x, y, radius, 1.1 * radius * np.sin(slant), np.cos(slant), chance.normal())
    ground = _factory(chance, side, piece)
    lamp = chance.log_between(0.55, 1.15) * (1 + chance.normal(0, 0.06) * np.array([1, 0, -1]))
    light = np.exp(chance.field((side, side), side / 2) * 0.12)[..., None] * lamp.astype(np.float32)
    noise = chance.normal(0, chance.between(1, 5), (side_px, side_px, 3))
    blur_px = chance.between(0.4, 0.9) * max(side_px / 320, 1)
    box = canonical(piece.box[None] * [*[side_px / side] * 4, 1])
    frames = []
    for class_id, material in enumerate(MATERIALS.values()):
        scene = ground.copy()
        draw_cylinder(scene, piece, material)
        small = cv2.resize(scene * light, (side_px, side_px), interpolation=cv2.INTER_AREA)
        image = (cv2.GaussianBlur(small, (0, 0), blur_px) * 255 + noise).clip(0, 255)
        frames.append(Sample(image.astype(np.uint8), box, np.array([class_id]), np.ones(1)))
    return frames


def _factory(chance: Chance, side: int, piece: Cylinder) -> Floats:
    """Beams, blocks and round parts on a plate, and the shadow of the workpiece."""
    scene = np.full((side, side, 3), MATERIALS["grey"].colour, np.float32)
    scene *= 1 + 0.04 * chance.field((side, side), side / 12)[..., None]
    angle, unit = chance.between(0, np.pi), piece.radius_px
    for _ in range(chance.integers(14, 26)):
        colour = np.array(MATERIALS[chance.choice(_FACTORY)].colour) * chance.between(0.8, 1.2)
        size = unit * chance.log_between(1.2, 9), unit * chance.between(0.6, 2)
        turned = angle + chance.integers(2) * np.pi / 2
        _draw_block(scene, np.array([*chance.random(2) * side, *size, turned]), colour, piece)
    for _ in range(chance.integers(3, 8)):  # wheels and couplings: round, but with a hub
        x, y = chance.random(2) * side
        if np.hypot(x - piece.x_px, y - piece.y_px) > 2 * unit:
            radius, height = unit * chance.between(0.5, 1.3), piece.height_px * chance.random()
            part = replace(piece, x_px=x, y_px=y, radius_px=radius, height_px=height)
            material = MATERIALS[chance.choice(_FACTORY)]
            draw_cylinder(scene, part, material)
            hub = replace(part, y_px=y - radius / 6, radius_px=radius / 3, height_px=radius / 6)
            draw_cylinder(scene, hub, MATERIALS[chance.choice(_FACTORY)])
    shadow = np.zeros((side, side), np.float32)
    foot = piece.x_px - 0.3 * unit * np.sin(piece.light), piece.y_px + piece.height_px
    cv2.ellipse(shadow, (foot, (2.2 * unit, 2.2 * unit * piece.squash), 0), 0.4, -1)
    return scene * (1 - cv2.GaussianBlur(shadow, (0, 0), unit / 6))[..., None]


def _draw_block(scene: Floats, box: Floats, colour: Floats, view: Cylinder) -> None:
    """Its side, its top, and a groove along that."""
    groove = box * [1, 1, 1, 0.18, 1]
    layers = [(box, drop, 0.55) for drop in np.linspace(1, 0.1, 6)]
    for shape, drop, shade in [*layers, (box, 0, 1), (groove, 0, 0.5)]:
        offsets = (corners(shape[None])[0] - box[:2]) * [1, view.squash]
        points = box[:2] + offsets + direction(np.array(np.pi / 2)) * drop * view.height_px * 0.7
        cv2.fillConvexPoly(scene, points.round().astype(np.int32), (colour * shade).tolist())
