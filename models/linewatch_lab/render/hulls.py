"""Scenes of sheared fuel-rod hulls, in the seven classes of the hull paper."""

import math
from dataclasses import dataclass

import numpy as np

from linewatch_lab.render import layout
from linewatch_lab.render.camera import photograph
from linewatch_lab.render.canvas import Box, Canvas, Light
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.lumps import draw_crumbs, draw_head, draw_waste
from linewatch_lab.render.rod import Finish, Form, draw_rod
from linewatch_lab.render.table import table
from linewatch_lab.sample import Sample

CLASSES = ("normal", "deformed", "pinched", "smashed", "spring", "waste", "head")
NORMAL, DEFORMED, PINCHED, SMASHED, SPRING, WASTE, HEAD = range(7)


@dataclass(frozen=True)
class Heap:
    """What a scene holds. How it looks is left to chance."""

    count: int
    shape: tuple[int, int] = (2048, 2448)
    width_px: float = 8
    aspect: float = 3.5
    long_px: tuple[float, ...] = ()
    damaged_share: float = 0
    bulky: tuple[int, ...] = ()
    # The share of hulls laid in line with another, or against it, beyond what chance gives.
    decoy_share: float = 0
    # A patch is a part of a larger scene: hulls run over its edges.
    is_patch: bool = False


def random_frame(chance: Chance) -> Sample:
    """A whole frame of all classes, as `linewatch synth` writes it."""
    width = chance.between(7, 10)
    long_px = [width * chance.log_between(6.5, 110) for _ in range(chance.integers(4))]
    bulky = [WASTE] * int(chance.integers(3)) + [HEAD] * chance.happens(0.5)
    count = int(chance.log_between(100, 2000))
    return render(
        chance,
        Heap(
            count,
            width_px=width,
            long_px=tuple(long_px),
            damaged_share=chance.between(0.05, 0.3),
            bulky=tuple(bulky),
        ),
    )


def random_patch(
    chance: Chance, side_px: int, long_share: float, decoy_share: float, clutter: float = 1
) -> Sample:
    """A square to train on, richer in rare things than a frame is.

    `clutter` multiplies the crowding, and the chance of damaged hulls, waste and heads.
    """
    width = chance.between(6.5, 10) if chance.happens(0.9) else chance.log_between(4.4, 24)
    aspect = chance.between(2.9, 4.1) if chance.happens(0.85) else chance.between(2.2, 5.5)
    coverage = chance.between(0.1, 0.55) if chance.happens(0.7) else chance.log_between(0.002, 0.1)
    count = min(int(coverage * clutter * side_px**2 / (width**2 * aspect)), 900)
    longs = chance.poisson(count * long_share * chance.between(0, 2))
    long_px = [
        width * (chance.between(5.6, 13) if chance.happens(0.7) else chance.log_between(13, 70))
        for _ in range(longs)
    ]
    plan = Heap(
        count - min(longs * 2, count // 2),
        (side_px, side_px),
        width,
        aspect,
        tuple(long_px),
        damaged_share=chance.sometimes(0.65, 0.1, 0.6) * clutter,
        bulky=(WASTE,) * chance.happens(0.3 * clutter) + (HEAD,) * chance.happens(0.15 * clutter),
        decoy_share=decoy_share * chance.between(0, 2),
        is_patch=True,
    )
    return render(chance, plan)


def render(chance: Chance, plan: Heap) -> Sample:
    ground = chance.log_between(0.07, 0.45)
    dimmest = ground * chance.between(1.15, 1.9) + 0.05
    brightest = min(dimmest * chance.between(1.2, 2.6), 1.15)
    if chance.happens(0.08):  # oxidised hulls on a bright table
        ground, dimmest, brightest = chance.between(0.6, 0.85), 0.15, chance.between(0.25, 0.5)
    canvas = Canvas(
        table(chance, plan.shape, ground, 1.9 if plan.is_patch else 1),
        Light.random(chance, plan.width_px),
    )
    finish = Finish.random(chance, roundness=chance.sometimes(0.35, 0, 1))
    if chance.happens(0.5 if plan.is_patch else 0.35):
        grit = int(chance.log_between(10, 500) * canvas.image.size / 512**2)
        places = layout.scatter(chance, plan.shape, grit, 100)
        draw_crumbs(canvas, chance, places, plan.width_px * 0.7, (ground * 0.4, brightest))

    pieces = _pieces(chance, plan)
    for class_id in plan.bulky:
        layer = int(len(pieces) * chance.between(0.55, 1.2))
        pieces.insert(layer, (class_id, _bulky_box(chance, plan, class_id)))
    for class_id, box in pieces:
        albedo = chance.between(dimmest, brightest)
        if class_id == WASTE:
            draw_waste(canvas, chance, box, class_id, albedo)
        elif class_id == HEAD:
            draw_head(canvas, chance, box, class_id, albedo)
        else:
            draw_rod(canvas, chance, box, class_id, albedo, finish, _form(chance, class_id))
    return canvas.sample(photograph(chance, canvas.image, plan.width_px))


def _pieces(chance: Chance, plan: Heap) -> list[tuple[int, Box]]:
    """Hulls and springs, from the bottom of the heap to the top."""
    total = plan.count + len(plan.long_px)
    if plan.is_patch and chance.happens(0.15):
        pitch_px = plan.width_px * plan.aspect * chance.between(1.1, 3)
        places = layout.lattice(chance, plan.shape, pitch_px)
    elif plan.is_patch:
        places = layout.scatter(chance, plan.shape, total, chance.log_between(60, 400))
    else:
        places = layout.heap(chance, plan.shape, total)
    spread = chance.between(0.08, 0.24)
    width_spread = chance.between(0.01, 0.09)
    pieces: list[tuple[int, Box]] = []
    for index, place in enumerate(places.tolist()):
        x, y = place
        width = plan.width_px * (1 + chance.between(-width_spread, width_spread))
        length = plan.width_px * plan.aspect * (1 + chance.triangular(-spread, 0, spread))
        class_id, angle = NORMAL, chance.between(0, 2 * math.pi)
        if index < len(plan.long_px):
            length = plan.long_px[index]
            if not plan.is_patch:
                x, y = _inside(plan.shape, x, y, length, angle)
        elif chance.happens(plan.damaged_share):
            class_id = int(chance.integers(DEFORMED, SPRING + 1))
            width *= chance.between(1.5, 1.9) if class_id == SMASHED else 1
        box = (x, y, length, width, angle)
        if index > len(plan.long_px) and chance.happens(plan.decoy_share):
            # Not beside a long hull: on a line, what lies just in line with one is part of it.
            other = pieces[chance.integers(len(plan.long_px), index)][1]
            box = layout.beside(chance, other, length, width)
        pieces.append((class_id, box))
    return [pieces[index] for index in chance.permutation(len(pieces))]


def _inside(
    shape: tuple[int, int], x: float, y: float, length: float, angle: float
) -> tuple[float, float]:
    half_x, half_y = (abs(f(angle)) * length / 2 + 12 for f in (math.cos, math.sin))
    return min(max(x, half_x), shape[1] - half_x), min(max(y, half_y), shape[0] - half_y)


def _bulky_box(chance: Chance, plan: Heap, class_id: int) -> Box:
    # The paper's waste covers about 0.5% of a frame and a head 2.5%: 20 and 44 hull widths square.
    widths = chance.log_between(8, 25) if class_id == WASTE else chance.between(26, 46)
    side = widths * min(plan.width_px, 10)
    stretch = math.sqrt(chance.between(1, 2.2 if class_id == WASTE else 1.5))
    x, y = chance.uniform(0.15, 0.85, 2) * np.array(plan.shape[::-1])
    return float(x), float(y), side * stretch, side / stretch, chance.between(0, math.pi)


def _form(chance: Chance, class_id: int) -> Form:
    if class_id == DEFORMED:
        return Form(bend=chance.between(0.4, 0.9), kink=chance.between(1, 2))
    if class_id == PINCHED:
        place = chance.between(-0.35, 0.35) if chance.happens(0.75) else chance.between(0.5, 0.8)
        return Form(pinch=chance.between(0.5, 0.75), pinch_at=place)
    if class_id == SMASHED:
        return Form(crumple=chance.between(0.06, 0.2), bend=chance.between(0, 0.1))
    if class_id == SPRING:
        return Form(coil_pitch=chance.between(0.5, 0.75), coil_depth=chance.between(0.6, 0.95))
    return Form()
