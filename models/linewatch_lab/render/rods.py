"""Scenes of any one kind of elongated part, light on dark or dark on light, among debris."""

import math
from dataclasses import replace

from linewatch_lab.render import layout
from linewatch_lab.render.camera import photograph
from linewatch_lab.render.canvas import Box, Canvas, Light
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.lumps import draw_crumbs
from linewatch_lab.render.rod import Finish, Form, draw_rod
from linewatch_lab.render.table import table
from linewatch_lab.sample import Sample

CLASSES = ("rod",)
# In photos a part's shaded flanks fade into the ground, and labellers box them generously.
_LABEL_WIDTHS = 1.12


def random_frame(chance: Chance) -> Sample:
    """A whole frame, as `linewatch synth` writes it."""
    return render(chance, (960, 1280), chance.between(6, 14), long_share=0.002, decoy_share=0.1)


def random_patch(chance: Chance, side_px: int, long_share: float, decoy_share: float) -> Sample:
    """A square to train on. A few show parts far too large or small, to teach when to zoom."""
    width = chance.between(5.3, 10) if chance.happens(0.85) else chance.log_between(3.6, 70)
    return render(chance, (side_px, side_px), width, long_share, decoy_share)


def render(
    chance: Chance, shape: tuple[int, int], width: float, long_share: float, decoy_share: float
) -> Sample:
    is_grown = chance.happens(0.6)  # seeds and grubs, against pins and pellets
    aspect = chance.between(2.1, 4.2) if chance.happens(0.8) else chance.log_between(4, 14)
    ground, albedo, debris_albedo = _tones(chance)
    canvas = Canvas(table(chance, shape, ground, wear=1.5), Light.random(chance, width))
    finish = Finish.random(chance, 1 if is_grown else chance.sometimes(0.5, 0, 1))
    if is_grown and chance.happens(0.7):  # matt and translucent, so evenly lit
        finish = replace(finish, ambient=chance.between(0.7, 0.95), gloss=finish.gloss / 4, bore=0)
    count = chance.log_between(0.025, 0.33) * shape[0] * shape[1] / (width**2 * aspect)
    count = min(count, shape[0] * shape[1] / 400) * (0.1 if chance.happens(0.05) else 1)
    crumbs = int(chance.log_between(3, 25) * count) if chance.happens(0.8) else 0
    crumbs = min(crumbs, int(1.1 * shape[0] * shape[1] / width**2))
    chips = int(count * chance.between(0.2, 2)) if crumbs else 0
    parts = int(count) + 1
    places = layout.scatter(chance, shape, parts + chips + crumbs, width * chance.between(5, 25))
    if crumbs:
        size = width * chance.between(0.8, 1.8)
        draw_crumbs(canvas, chance, places[parts + chips :], size, debris_albedo)
    for x, y in places[parts : parts + chips].tolist():
        _draw_chip(canvas, chance, (x, y, width * aspect, width, 0), debris_albedo, finish)

    spread = chance.between(0.08, 0.22) if is_grown else chance.between(0.01, 0.1)
    bend = chance.between(0.1, 0.55) if is_grown else 0
    taper = chance.between(0, 0.4) if is_grown else 0
    rings = chance.sometimes(0.25, 0.05, 0.3), chance.between(0.3, 0.6)
    last: Box | None = None
    for x, y in places[:parts].tolist():
        growth = math.exp(chance.between(-spread, spread))
        length = width * aspect * growth * math.exp(chance.between(-spread, spread) * 0.6)
        form = Form(
            bend=bend * chance.random() ** 2,
            taper=taper,
            coil_pitch=rings[1] if rings[0] else 0,
            coil_depth=rings[0],
        )
        if is_grown and chance.happens(0.25):
            form = replace(form, wave=bend * chance.random())
        elif is_grown and chance.happens(0.12):  # curled up, and so shorter
            curl = chance.between(0.5, 1.1)
            form, length = replace(form, bend=curl), length * (1 - 0.25 * curl)
        if chance.happens(long_share * (0.3 if is_grown else 1.5)):
            length, form = length * chance.log_between(1.7, 8), Form()
        box = (x, y, length, width * growth, chance.between(0, 2 * math.pi))
        if last and chance.happens(decoy_share):
            box = layout.beside(chance, last, length, width * growth)
        draw_rod(canvas, chance, box, 0, chance.between(*albedo), finish, form)
        last = box
    sample = canvas.sample(photograph(chance, canvas.image, width * 0.85))
    sample.boxes[:, 3] *= _LABEL_WIDTHS
    return sample


def _tones(chance: Chance) -> tuple[float, tuple[float, float], tuple[float, float]]:
    """The table's brightness, and the range of the parts' and of the debris'."""
    if chance.happens(0.68):
        ground = chance.log_between(0.08, 0.42)
        top = chance.between(ground + 0.35, 1.15)
        parts = top - (top - ground) * chance.between(0.08, 0.4), top
        return ground, parts, (ground * chance.between(0.6, 2), top * chance.between(0.75, 1.05))
    ground = chance.between(0.5, 0.92)
    bottom = chance.between(0.05, ground - 0.35)
    parts = bottom, bottom + (ground - bottom) * chance.between(0.08, 0.4)
    return ground, parts, (bottom * chance.between(0.8, 1.6), ground)


def _draw_chip(
    canvas: Canvas, chance: Chance, part: Box, albedo: tuple[float, float], finish: Finish
) -> None:
    """Debris that is nearly a part: much thinner, much shorter, or ragged and dull."""
    x, y, length, width, _ = part
    kind = chance.random()
    if kind < 0.35:
        size = length * chance.between(0.4, 1.1), width * chance.between(0.25, 0.55)
        form = Form(
            chance.between(0, 2), chance.between(1, 2), chance.between(0, 1.5), chance.random() / 2
        )
    elif kind < 0.75:
        side = width * chance.between(0.45, 1)
        size, form = (min(side * chance.between(1, 1.7), length * 0.52), side), Form(taper=0.3)
    else:
        side = width * chance.between(0.7, 1.6)
        size = side * chance.between(1, 2), side
        form = Form(crumple=chance.between(0.15, 0.3), pinch=chance.between(0, 0.6), pinch_at=0.7)
    box = (x, y, *size, chance.between(0, 2 * math.pi))
    tone = chance.between(*albedo) * 0.5 + albedo[chance.happens(0.85)] * 0.5
    draw_rod(canvas, chance, box, None, tone, finish, form)
