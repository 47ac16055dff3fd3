"""The scenes that `synth` and `study` offer, by name."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from linewatch.boxes import scaled
from linewatch.pixels import resized
from linewatch_lab.books import scene as books
from linewatch_lab.render import hulls, materials, rods
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample


@dataclass(frozen=True)
class Scene:
    """`frames` draws one scene, with this longer side, or else at the size of its camera."""

    classes: tuple[str, ...]
    frames: Callable[[Chance, int | None], list[Sample]]
    oriented: bool = True


def _hulls(chance: Chance, side_px: int | None) -> list[Sample]:
    return [hulls.random_patch(chance, side_px, 0, 0) if side_px else hulls.random_frame(chance)]


def _rods(chance: Chance, side_px: int | None) -> list[Sample]:
    if not side_px:
        return [rods.random_frame(chance)]
    return [rods.render(chance, (side_px, side_px), chance.between(6, 14), 0, 0.1)]


def _books(chance: Chance, side_px: int | None) -> list[Sample]:
    sample = books.random_frame(chance)
    factor = side_px / max(books.FRAME) if side_px else 1
    return [
        replace(sample, image=resized(sample.image, factor), boxes=scaled(sample.boxes, factor))
    ]


def _materials(chance: Chance, side_px: int | None) -> list[Sample]:
    return materials.random_place(chance, side_px or 640)


SCENES = {
    "hulls": Scene(hulls.CLASSES, _hulls),
    "rods": Scene(rods.CLASSES, _rods),
    "books": Scene(books.CLASSES, _books),
    "materials": Scene(materials.CLASSES, _materials, oriented=False),
}
