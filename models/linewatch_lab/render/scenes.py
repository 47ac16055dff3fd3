"""The scenes that `synth` and `study` offer, by name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from linewatch.boxes import scaled
from linewatch.pixels import resized
from linewatch_lab.books import scene as books
from linewatch_lab.render import hulls, materials, rods, workpieces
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


def _shrunk(frame: Callable[[Chance], Sample], chance: Chance, side_px: int | None) -> list[Sample]:
    sample = frame(chance)
    factor = side_px / max(sample.image.shape) if side_px else 1
    image, boxes = resized(sample.image, factor), scaled(sample.boxes, factor)
    return [replace(sample, image=image, boxes=boxes)]


def _materials(chance: Chance, side_px: int | None) -> list[Sample]:
    return materials.random_place(chance, side_px or 640)


SCENES = {
    "hulls": Scene(hulls.CLASSES, _hulls),
    "rods": Scene(rods.CLASSES, _rods),
    "books": Scene(books.CLASSES, partial(_shrunk, books.random_frame)),
    "materials": Scene(materials.CLASSES, _materials, oriented=False),
    "workpieces": Scene(
        workpieces.CLASSES, partial(_shrunk, workpieces.random_frame), oriented=False
    ),
}
