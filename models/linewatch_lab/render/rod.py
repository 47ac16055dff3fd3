"""One elongated part: a shaded cylinder that may be bent, pinched, flattened or coiled."""

import math
from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats
from linewatch_lab.render.canvas import Box, Canvas, ramp
from linewatch_lab.render.chance import Chance


@dataclass(frozen=True)
class Finish:
    """The surface that all parts of one scene share."""

    ambient: float
    falloff: float
    gloss: float
    gloss_width: float
    roundness: float  # of the ends: 0 is cut square, 1 a hemisphere
    end_shade: float
    bore: float  # darkness of a tube's open end
    mottle: float
    fade: float  # change of brightness from one end to the other
    grain: Floats

    @classmethod
    def random(cls, chance: Chance, roundness: float) -> "Finish":
        return cls(
            ambient=chance.between(0.15, 0.8),
            falloff=chance.log_between(0.6, 2.2),
            gloss=chance.sometimes(0.65, 0.05, 0.7),
            gloss_width=chance.between(0.15, 0.5),
            roundness=roundness,
            end_shade=chance.sometimes(0.4, -0.2, 0.5),
            bore=chance.sometimes(0.2, 0.3, 0.8),
            mottle=chance.sometimes(0.55, 0.01, 0.11),
            fade=chance.sometimes(0.5, 0, 0.15),
            grain=chance.field((256, 256), chance.log_between(1.5, 9)),
        )


@dataclass(frozen=True)
class Form:
    """How one part departs from a straight cylinder. Sizes are in its own widths."""

    bend: float = 0
    kink: float = 2  # exponent of the bend: 1 is a sharp corner, 2 an arc
    wave: float = 0  # an S-shaped bend
    pinch: float = 0
    pinch_at: float = 0  # from -1 at one end to 1 at the other
    taper: float = 0
    crumple: float = 0
    coil_pitch: float = 0
    coil_depth: float = 0


def draw_rod(  # noqa: PLR0913, PLR0917
    canvas: Canvas, chance: Chance, box: Box, class_id: int | None, albedo: float,
    finish: Finish, form: Form,
) -> None:  # fmt: skip
    """Paint a part whose cylinder is as wide as `box`. Without a class it is debris."""
    cx, cy, length, width, angle = box
    outline = (cx, cy, length, width * (1 + abs(form.bend) + form.wave), angle)
    if (placed := canvas.around(outline)) is None:
        return
    window, along, across = placed
    place = along * (2 / length)
    across = _from_axis(across, place, width, length, form)
    radius = _radius(chance, place, width, length, form)
    from_end = length / 2 - np.abs(along)
    depth = _depth(radius - np.abs(across), from_end, finish.roundness * width / 2)
    side = np.minimum(np.maximum(across / radius, -1), 1)

    shade = _cylinder(side, canvas.light.slant * math.sin(canvas.light.heading - angle), finish)
    if form.crumple:
        shade = 0.3 * shade + 0.55 + form.crumple * chance.field(shade.shape, width / 3.5)
    if form.pinch:  # a crimp is a dent, and turns away from the light
        shade *= 0.35 + 0.65 * radius * (2 / width)
    if finish.roundness > 0.5:
        shade *= 1 - (1 - finish.ambient) * 0.7 * ramp(1 - from_end / (width / 2)) ** 2
    if finish.end_shade:
        shade *= 1 - finish.end_shade * ramp(1.3 - from_end / (width / 5))
    if finish.bore and chance.happens(0.7):
        mouth = (length / 2 - along) / (width * chance.between(0.15, 0.3)) - 1
        shade *= 1 - finish.bore * ramp(2 - 2.5 * (mouth**2 + side**2))
    if finish.mottle:
        top, left = chance.integers(128, size=2)
        rows, columns = np.arange(shade.shape[0]) + top, np.arange(shade.shape[1]) + left
        shade *= 1 + finish.mottle * finish.grain[rows % 256][:, columns % 256]
    if finish.fade:
        shade *= 1 + chance.between(-finish.fade, finish.fade) * place
    if form.coil_pitch:
        phase = (along + across * 0.25) * (2 * math.pi / (form.coil_pitch * width))
        shade *= 1 - form.coil_depth * (0.5 + 0.5 * np.sin(phase))

    canvas.paint(window, shade * albedo, depth, labelled=class_id is not None)
    if class_id is not None:
        area = (length - 0.21 * width * finish.roundness**2) * width
        canvas.label(outline, class_id, area * (1 - 0.3 * form.pinch - 0.33 * form.taper))


def _from_axis(across: Floats, place: Floats, width: float, length: float, form: Form) -> Floats:
    if form.bend:
        across = across - form.bend * width * (np.minimum(np.abs(place), 1.2) ** form.kink - 0.5)
    if form.wave:
        across = across - form.wave * width / 2 * np.sin(place * 2.6)
    if form.bend > 0.6 and form.kink == 2:  # where the axis is steep, its body looks wider
        across = across / np.sqrt(1 + (4 * form.bend * width / length * place) ** 2) ** 0.6
    return across


def _radius(chance: Chance, place: Floats, width: float, length: float, form: Form) -> Floats:
    radius: Floats = np.full(1, width / 2, np.float32)
    if form.pinch:
        distance = (place - form.pinch_at) * (length / 2 / width)
        radius = radius * (1 - form.pinch * np.exp(-(distance**2) * 1.6))
    if form.taper:
        radius = radius * (1 - form.taper * ramp(np.abs(place + 0.1)) ** 2)
    if form.crumple:
        ripple = np.sin(place * chance.between(3, 8) + chance.between(0, 6))
        radius = radius * (0.92 + 0.1 * ripple)
    return radius


def _depth(from_side: Floats, from_end: Floats, corner_px: float) -> Floats:
    if corner_px < 0.3:
        return np.minimum(from_side, from_end)
    a, b = corner_px - from_side, corner_px - from_end
    outside = np.sqrt(np.maximum(a, 0) ** 2 + np.maximum(b, 0) ** 2)
    return np.asarray(corner_px - outside - np.minimum(np.maximum(a, b), 0))


def _cylinder(side: Floats, sideways: float, finish: Finish) -> Floats:
    """Diffuse light and a highlight, across a cylinder lit partly from one side."""
    facing = np.sqrt(1 - side * side) * math.sqrt(1 - sideways**2) + side * sideways
    shade = finish.ambient + (1 - finish.ambient) * np.maximum(facing, 0) ** finish.falloff
    if finish.gloss:
        shade += finish.gloss * np.exp(-(((side - 0.7 * sideways) / finish.gloss_width) ** 2))
        shade /= 1 + 0.6 * finish.gloss
    return np.asarray(shade)
