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
from linewatch.detect.dynet import DyNetFinder, region_view, whole_view
from linewatch.station.yaml_file import read_mapping
from linewatch.teaching import write_station
from linewatch_lab.books import scene
from linewatch_lab.books.dynet_training import Recipe, train
from linewatch_lab.books.gathering import random_book
from linewatch_lab.books.grading import tally
from linewatch_lab.evaluation.scoring import rates
from linewatch_lab.render.chance import Chance

_STREAM = 21  # keeps these books apart from those of training


def _variants(dynet: DyNetFinder, ours: Inspector, image: Pixels) -> Iterator[tuple[str, Floats]]:
    yield "STSM", dynet.marks(*whole_view(image))[0]
    yield "NRAM, STSM", dynet.marks(*whole_view(image, clean=True))[0]
    region = dynet.region(image)
    for name, clean in (("RPM, STSM", False), ("RPM, NRAM, STSM", True)):
        view = region and region_view(image, region.outline, clean=clean)
        yield name, dynet.marks(*view)[0] if view else np.empty((0, 5))
    objects = ours.finder.find(image)
    yield "`ladder`", objects.boxes[objects.among(["mark"])]


def table(station: Path, books: int) -> str:
    """Precision / recall in per cent at IoU 0.35, as Markdown, on `books` books a condition."""
    dynet, ours = Inspector(station).finder, Inspector("books")
    if not isinstance(dynet, DyNetFinder):
        raise typer.BadParameter(f"{station} does not run DYNet.")
    rows = defaultdict(list)
    for condition in scene.CONDITIONS:
        tallies = defaultdict(list)
        for index in range(books):
            chance = Chance(index, _STREAM)
            photo = scene.render(chance, random_book(chance), condition=condition)
            for name, found in _variants(dynet, ours, photo.image):
                tallies[name].append(tally(found, photo.printed_marks, photo.spine[4]))
        for name, counts in tallies.items():
            figures = rates(counts)
            rows[name].append(f"{100 * figures['precision']:.1f} / {100 * figures['recall']:.1f}")
    heads = ["modules", *map(str, scene.CONDITIONS)]
    lines = [heads, ["---"] * len(heads), *([name, *cells] for name, cells in rows.items())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(recipe: Path, out: Path = Path("build/dynet"), books: int = 50) -> None:
    """Train DYNet into OUT, unless it is there, and try it with and without RPM and NRAM."""
    if not (out / stations.FILE_NAME).exists():
        station = train(Recipe.model_validate(read_mapping(recipe)), scene.random_frame, typer.echo)
        write_station(station, out, overwrite=False)
    typer.echo(table(out, books))


if __name__ == "__main__":
    typer.run(main)
