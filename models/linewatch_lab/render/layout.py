"""Where parts lie."""

import math

import numpy as np

from linewatch.boxes import Floats
from linewatch_lab.render.canvas import Box
from linewatch_lab.render.chance import Chance


def scatter(chance: Chance, shape: tuple[int, int], count: int, clump_px: float) -> Floats:
    """Points that are spread evenly or gather in clumps of about `clump_px`."""
    if not count:
        return np.empty((0, 2))
    cell_px = 8
    grid = shape[0] // cell_px + 1, shape[1] // cell_px + 1
    crowding = chance.field(grid, max(clump_px / cell_px, 1)) * chance.sometimes(0.75, 0.2, 1)
    weights = np.exp(np.minimum(crowding, 1.2).ravel().astype(float))
    rows, columns = np.divmod(
        chance.choice(weights.size, count, p=weights / weights.sum()), grid[1]
    )
    cells: Floats = np.column_stack([columns, rows]) + chance.random((count, 2)) - 0.5
    return cells * cell_px


def lattice(chance: Chance, shape: tuple[int, int], pitch_px: float) -> Floats:
    """Points in rows, as on a tray. From afar they resemble the holes of a head."""
    side = np.arange(-max(shape), max(shape), pitch_px)
    points = (side[:, None] + 1j * side * chance.between(1, 1.2)).ravel()
    points = points * np.exp(1j * chance.sometimes(0.4, 0, math.pi)) + complex(*shape[::-1]) / 2
    places = np.column_stack([points.real, points.imag]) + chance.random(2) * pitch_px
    places += chance.normal(0, chance.between(0, 0.12) * pitch_px, places.shape)
    margin = chance.between(-10, 50)
    inside = ((places > margin) & (places < np.array(shape[::-1]) - margin)).all(axis=1)
    return np.asarray(chance.permutation(places[inside]))


def heap(chance: Chance, shape: tuple[int, int], count: int) -> Floats:
    """Points that thin out from near the middle of the frame, all well inside it."""
    size = np.array(shape[::-1])
    middle, spread = chance.uniform(0.42, 0.58, 2), chance.uniform(0.17, 0.3, 2)
    points = chance.normal(middle, spread, (count * 3 + 30, 2))
    return np.asarray(points[(np.abs(points - 0.5) < 0.48).all(axis=1)][:count] * size)


def beside(chance: Chance, other: Box, length: float, width: float) -> Box:
    """A part end to end with `other`, which mimics one long part, or else lying against it."""
    cx, cy, other_length, _, angle = other
    if chance.happens(0.7):
        looseness = chance.log_between(0.25, 2.5)
        along = (other_length + length) / 2 + width * chance.between(-1.8, 1.5)
        across = chance.normal(0, 0.15 * width * looseness)
        turned = angle + chance.normal(0, 0.06 * looseness)
    else:
        along, across = chance.normal(0, length / 4), width * chance.between(0.75, 1.2)
        turned = angle + chance.normal(0, 0.1)
    along *= 1 if chance.happens(0.5) else -1
    cos, sin = math.cos(angle), math.sin(angle)
    return cx + along * cos - across * sin, cy + along * sin + across * cos, length, width, turned
