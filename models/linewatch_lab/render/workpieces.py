"""Turned metal discs on a sorting line's belt, in colour."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels, direction
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample

CLASSES = ("drilled", "slotted", "blank", "cracked")
DRILLED, SLOTTED, BLANK, CRACKED = range(len(CLASSES))
FRAME = (360, 480)
# Aluminium, brass, copper, and red and blue anodising.
_METALS = np.array(
    [[0.8, 0.82, 0.85], [0.85, 0.68, 0.3], [0.85, 0.5, 0.35], [0.8, 0.2, 0.2], [0.25, 0.45, 0.85]]
)


@dataclass(frozen=True)
class Piece:
    kind: int
    x_px: float
    y_px: float
    radius_px: float = 84


def random_frame(chance: Chance) -> Sample:
    """Most often one whole piece. Else none, two, or one that is entering the view."""
    height, width = FRAME
    places = [[chance.between(0.22, 0.78)], [], [0.2, 0.72], [chance.between(-0.15, 0.15) % 1]]
    pieces = [
        Piece(
            int(chance.integers(len(CLASSES))),
            share * width + chance.normal(0, 6),
            height * chance.between(0.42, 0.58),
            chance.between(74, 92),
        )
        for share in places[chance.choice(len(places), p=[0.66, 0.06, 0.2, 0.08])]
    ]
    return render(chance, pieces)


def render(chance: Chance, pieces: Sequence[Piece]) -> Sample:
    scene, light = _belt(chance), direction(np.array(chance.between(0, 2 * np.pi)))
    for piece in pieces:
        _paint(chance, scene, piece, light)
    circles = np.array([[p.x_px, p.y_px, p.radius_px] for p in pieces]).reshape(-1, 3)
    low, high = (
        np.clip(circles[:, :2] + side * circles[:, 2:], 0, FRAME[::-1]) for side in (-1, 1)
    )
    boxes = np.column_stack([(low + high) / 2, high - low, np.zeros(len(pieces))])
    visible = (high - low).prod(axis=1) / (2 * circles[:, 2]) ** 2
    classes = np.array([piece.kind for piece in pieces], np.intp)
    return Sample(_photographed(chance, scene), boxes, classes, visible)


def _belt(chance: Chance) -> Floats:
    """Ribbed rubber between two steel rails, with stains and swarf."""
    y, x = np.ogrid[: FRAME[0], : FRAME[1]]
    ribs = np.tanh(3 * np.sin(x / chance.between(3, 7) + chance.between(0, 7)))
    wear = 0.15 * chance.field(FRAME, 90) + 0.07 * chance.field(FRAME, 60, 3)
    rubber = chance.between(0.08, 0.22) * np.exp(chance.between(0.05, 0.3) * ribs + wear)
    beyond = np.abs(y - FRAME[0] * chance.between(0.48, 0.52)) - FRAME[0] * chance.between(
        0.38, 0.45
    )
    rail = chance.between(0.3, 0.55) * np.exp(0.1 * chance.field(FRAME, 200, 2))
    grey = np.where(beyond > 0, rail, rubber * (1 - 0.7 * np.exp(np.minimum(beyond, 0) / 6)))
    for _ in range(chance.poisson(4)):
        curl = chance.random(2) * FRAME[::-1] + np.cumsum(chance.normal(0, 4, (4, 2)), axis=0)
        cv2.polylines(grey, [curl.astype(np.int32)], False, chance.between(0.3, 0.8), 2)
    return np.asarray(grey[..., None] * np.exp(chance.normal(0, 0.06, 3)), np.float32)


def _paint(chance: Chance, scene: Floats, piece: Piece, light: Floats) -> None:
    """Sizes are in radii. The piece is shaded by the slopes of its height."""
    reach = 1.4 * piece.radius_px
    rows, columns = (
        slice(max(int(centre - reach), 0), min(int(centre + reach), side))
        for centre, side in zip((piece.y_px, piece.x_px), FRAME, strict=True)
    )
    y, x = np.mgrid[rows, columns] + 0.5
    x, y = (x - piece.x_px) / piece.radius_px, (y - piece.y_px) / piece.radius_px
    r, turn = np.hypot(x, y), chance.between(0, 2 * np.pi)
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)

    def within(distance: Floats, soft: float = 1.5 / piece.radius_px) -> Floats:
        return np.asarray(np.clip(0.5 - distance / soft, 0, 1))

    shape = int(chance.integers(CRACKED)) if piece.kind == CRACKED else piece.kind
    slot = np.hypot(np.maximum(np.abs(along) - chance.between(0.4, 0.5), 0), across) - 0.17
    cut = {DRILLED: r - chance.between(0.26, 0.32), SLOTTED: slot, BLANK: r + 1}[shape]
    slope_y, slope_x = np.gradient(np.clip(1 - r, 0, 0.09) + np.clip(cut, 0, 0.05))
    shade = 1 - 0.45 * piece.radius_px * (slope_x * light[0] + slope_y * light[1])
    # Turning leaves rings, which throw the light back in a bow tie.
    rings = np.interp(r, np.linspace(0, 1, 60), chance.normal(0, chance.between(0.01, 0.05), 60))
    sheen = ((x * light[0] + y * light[1]) / (r + 0.05)) ** 6 * chance.between(0.1, 0.5)
    shade *= chance.between(0.65, 0.95) + rings + sheen + 0.04 * chance.field(r.shape, 30)
    shade *= 1 - within(cut) * (0.9 if shape == DRILLED else chance.between(0.5, 0.7))
    if piece.kind == CRACKED:
        centre = np.array([piece.x_px - columns.start, piece.y_px - rows.start])
        shade *= 1 - chance.between(0.7, 0.92) * _crack(chance, r.shape, centre, piece.radius_px)
    window, cover = scene[rows, columns], within(r - 1)[..., None]
    window *= (
        1 - 0.65 * within(np.hypot(x + 0.12 * light[0], y + 0.12 * light[1]) - 1, 0.25)[..., None]
    )
    window += cover * (shade[..., None] * chance.choice(_METALS) - window)


def _crack(chance: Chance, shape: tuple[int, ...], centre_px: Floats, radius_px: float) -> Floats:
    """It runs in from the rim, zigzags and narrows."""
    radii = np.linspace(1, 1 - chance.between(0.45, 0.75), 8)
    angles = chance.between(0, 2 * np.pi) + np.cumsum(chance.normal(0, 0.07, 8) / radii)
    points = (centre_px + direction(angles) * radii[:, None] * radius_px).astype(int).tolist()
    widths = np.linspace(chance.between(4.5, 7.5), 2.5, 7).astype(int).tolist()
    mask = np.zeros(shape, np.uint8)
    for start, end, width in zip(points, points[1:], widths, strict=False):
        cv2.line(mask, start, end, 255, width, cv2.LINE_AA)
    return mask / 255


def _photographed(chance: Chance, scene: Floats) -> Pixels:
    lighting = chance.log_between(0.75, 1.25) * np.exp(0.1 * chance.field(FRAME, 400))
    image = cv2.GaussianBlur(scene * lighting[..., None], (0, 0), chance.between(0.5, 1.2))
    noise = chance.field(FRAME, 1)[..., None] * chance.between(0.004, 0.02)
    return np.asarray(np.clip((image + noise) * 255, 0, 255), np.uint8)
