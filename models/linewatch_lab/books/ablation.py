"""The book paper's ablation, on rendered books.

python -m linewatch_lab.books.ablation models/recipes/dynet.yaml
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from linewatch import Inspector, stations
from linewatch.boxes import Floats, Pixels
from linewatch.detect.books.dynet import DyNetFinder, region_view, whole_view
from linewatch.station.section import validated
from linewatch.station.yaml_file import read_mapping
from linewatch.teaching import write_station
from linewatch_lab.books import scene
from linewatch_lab.books.dynet_training import Recipe, train
from linewatch_lab.books.gathering import random_book
from linewatch_lab.books.grading import tally
from linewatch_lab.evaluation.scoring import rates
from linewatch_lab.render.chance import Chance

# The last is the shipped `books` station, to compare with.
MODULES = ("STSM", "NRAM, STSM", "RPM, STSM", "RPM, NRAM, STSM", "ladder")
_STREAM = 21  # keeps these books apart from those of training


def _marks(dynet: DyNetFinder, ours: Inspector, image: Pixels) -> Iterator[Floats]:
    """The marks that each of MODULES finds."""
    for clean in (False, True):
        yield dynet.marks(*whole_view(image, clean=clean))[0]
    region = dynet.region(image)
    for clean in (False, True):
        view = region and region_view(image, region.outline, clean=clean)
        yield dynet.marks(*view)[0] if view else np.empty((0, 5))
    objects = ours.finder.find(image)
    yield objects.boxes[objects.among(["mark"])]


def figures(
    inspector: Inspector, condition: scene.Condition, books: int
) -> dict[str, dict[str, float]]:
    """The rates at IoU 0.35 of each of MODULES, all on the same books."""
    dynet, ours = inspector.finder, Inspector("books")
    if not isinstance(dynet, DyNetFinder):
        raise typer.BadParameter(f"{inspector.station.settings.name} does not run DYNet.")
    tallies = defaultdict(list)
    for index in range(books):
        chance = Chance(index, _STREAM)
        photo = scene.render(chance, random_book(chance), condition=condition)
        for name, found in zip(MODULES, _marks(dynet, ours, photo.image), strict=True):
            tallies[name].append(tally(found, photo.printed_marks, photo.spine[4]))
    return {name: rates(counts) for name, counts in tallies.items()}


def table(station: Path, books: int) -> str:
    """Precision / recall in per cent, as Markdown, on `books` books a condition."""
    inspector, rows = Inspector(station), defaultdict(list)
    for condition in scene.CONDITIONS:
        for name, row in figures(inspector, condition, books).items():
            rows[name].append(f"{100 * row['precision']:.1f} / {100 * row['recall']:.1f}")
    heads = ["modules", *map(str, scene.CONDITIONS)]
    lines = [heads, ["---"] * len(heads), *([name, *cells] for name, cells in rows.items())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(recipe: Path, out: Path = Path("build/dynet"), books: int = 50) -> None:
    """Train DYNet into OUT, unless it is there, and try it with and without RPM and NRAM."""
    if not (out / stations.FILE_NAME).exists():
        keys = validated(Recipe, read_mapping(recipe), f"{recipe} is not a valid recipe")
        station = train(keys, scene.random_frame, typer.echo)
        write_station(station, out, overwrite=False)
    typer.echo(table(out, books))


if __name__ == "__main__":
    typer.run(main)
