"""What is not a rod: crumbs and fibres, torn pieces of waste, and assembly heads."""

import math

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch_lab.render.canvas import Box, Canvas, ramp
from linewatch_lab.render.chance import Chance

_SUBPIXEL_BITS = 3


def draw_crumbs(
    canvas: Canvas, chance: Chance, places: Floats, size_px: float, albedo: tuple[float, float]
) -> None:
    """Unlabelled grit, flakes and curled fibres, at most about `size_px` across."""
    count = len(places)
    radii = size_px / 2 * np.exp(chance.uniform(math.log(0.18), 0, (count, 1)))
    turns = np.sort(chance.uniform(0, 2 * np.pi, (count, 7)), axis=1)
    spokes = radii * chance.uniform(0.6, 1.3, (count, 7))
    flakes = spokes * (np.cos(turns) * chance.uniform(1, 1.9, (count, 1)) + 1j * np.sin(turns))
    curls = np.cumsum(np.exp(1j * np.cumsum(chance.normal(0, 0.5, (count, 7)), axis=1)), axis=1)
    is_fibre = chance.random(count) < chance.sometimes(0.7, 0.02, 0.2)
    shapes = np.where(is_fibre[:, None], curls * (radii * 0.5 + size_px * 0.12), flakes)
    shapes = shapes * np.exp(1j * chance.uniform(0, 2 * np.pi, (count, 1)))
    points = (places[:, None] + np.stack([shapes.real, shapes.imag], axis=-1)) * 2**_SUBPIXEL_BITS
    layer = np.zeros((*canvas.image.shape, 3), np.uint8)
    for outline, fibre in zip(points.astype(np.int32), is_fibre, strict=True):
        ink = (min(chance.between(*albedo), 1) * 255, 255, 0)
        if fibre:
            thickness = max(int(size_px * chance.between(0.1, 0.3)), 1)
            cv2.polylines(layer, [outline], False, ink, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        else:
            cv2.fillPoly(layer, [outline], ink, cv2.LINE_AA, _SUBPIXEL_BITS)
    paint, cover = layer[..., 0] / np.float32(255), layer[..., 1] / np.float32(255)
    roughness = 1 + chance.field(cover.shape, chance.between(1.5, 4)) * chance.between(0.08, 0.3)
    shadow = cv2.GaussianBlur(cover, (0, 0), 1.5) * canvas.light.contact_shadow
    canvas.image[:] = canvas.image * (1 - shadow) * (1 - cover) + paint * roughness


def draw_waste(canvas: Canvas, chance: Chance, box: Box, class_id: int, albedo: float) -> None:
    """A torn, crumpled plate or a scrap of spacer grid."""
    if (placed := canvas.around(box)) is None:
        return
    window, along, across = placed
    corners = int(chance.integers(5, 16))
    turns = (np.arange(corners) + chance.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
    spokes = chance.uniform(chance.between(0.5, 0.95), 1, corners)
    outline = np.column_stack([np.cos(turns), np.sin(turns)]) * spokes[:, None]
    outline = np.sign(outline) * np.abs(outline) ** chance.between(0.5, 1)
    outline = ((outline - outline.min(0)) / np.ptp(outline, axis=0) - 0.5) * box[2:4]
    cos, sin = math.cos(box[4]), math.sin(box[4])
    points = outline @ [[cos, sin], [-sin, cos]] + box[:2] - (window[1].start, window[0].start)
    mask = np.zeros(along.shape, np.uint8)
    cv2.fillPoly(mask, [points.astype(np.int32)], 1)
    depth = _signed_distance(mask)
    shade = _metal(chance, along, depth)
    creases = chance.field(along.shape, box[3] / chance.between(2, 8))
    shade *= 1 + chance.between(0.03, 0.25) * (
        np.round(creases) if chance.happens(0.5) else creases
    )
    if chance.happens(0.25):
        cell = chance.between(9, 22)
        holes = ramp(np.minimum(along % cell, across % cell) - cell * 0.25)
        shade *= 1 - chance.between(0.3, 0.8) * holes
    canvas.paint(window, shade * albedo, depth, labelled=True)
    canvas.label(box, class_id, cv2.contourArea(outline.astype(np.float32)))


def draw_head(canvas: Canvas, chance: Chance, box: Box, class_id: int, albedo: float) -> None:
    """The end fitting of an assembly: a machined block with a frame, holes or a bore."""
    if (placed := canvas.around(box)) is None:
        return
    window, along, across = placed
    length, width = box[2:4]
    corner = width * (0.5 if chance.happens(0.15) else chance.between(0, 0.2))
    a, b = np.abs(along) - length / 2 + corner, np.abs(across) - width / 2 + corner
    depth = corner - np.hypot(np.maximum(a, 0), np.maximum(b, 0)) - np.minimum(np.maximum(a, b), 0)
    shade = _metal(chance, along, depth)
    frame_px = width * chance.between(0.05, 0.18)
    inside = ramp(depth - frame_px)
    shade *= 1 - chance.sometimes(0.6, -0.2, 0.45) * inside
    if chance.happens(0.85):
        cell = width / chance.between(3, 12)
        hole = np.hypot(along % cell - cell / 2, across % cell - cell / 2)
        holes = ramp(cell * chance.between(0.18, 0.4) - hole)
        shade *= 1 - chance.between(0.4, 0.9) * holes * inside
    else:
        shade *= 1 - 0.7 * ramp(width * chance.between(0.12, 0.3) - np.hypot(along, across))
    canvas.paint(window, shade * albedo, depth, labelled=True)
    canvas.label(box, class_id, length * width - (4 - math.pi) * corner**2)


def _signed_distance(mask: Pixels) -> Floats:
    inside = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    outside = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
    return np.asarray(np.clip(inside, 0, 500) - np.clip(outside, 0, 500), np.float32)


def _metal(chance: Chance, along: Floats, depth: Floats) -> Floats:
    bevel = 1 - chance.between(-0.2, 0.5) * ramp(1 - depth / chance.between(2, 10))
    sheen = 1 + chance.between(0, 0.2) * np.sin(along / chance.between(20, 120) + chance.normal())
    grain = 1 + chance.between(0, 0.1) * chance.field(along.shape, chance.log_between(2, 20))
    return np.asarray(bevel * sheen * grain * 0.85, np.float32)
