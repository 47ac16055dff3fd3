"""Verdicts of the `books` models on rendered titles that are each taught from three photos."""

import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import typer

from linewatch import Inspector, LinewatchError
from linewatch.capture.files import Listing
from linewatch.teaching import teach
from linewatch_lab.books import scene
from linewatch_lab.books.gathering import DEFECTS, gather, random_design
from linewatch_lab.books.grading import tally
from linewatch_lab.evaluation.scoring import rates
from linewatch_lab.render.chance import Chance

CACHE = Path("build/books")
STREAM = 22


def shot(seed, title, index, design):
    """Even books are good, and so are the first three. Each is rendered once."""
    chance = Chance(seed, title, index, STREAM)
    defects = [DEFECTS[(title + index // 2) % len(DEFECTS)]] if index > 2 and index % 2 else []
    book = gather(chance, design, *defects)
    path = CACHE / f"{seed}-{title}-{index}.jpg"
    if not path.with_suffix(".npz").exists():
        photo = scene.render(chance, book, condition=scene.CONDITIONS[(title + index // 2) % 4])
        CACHE.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), photo.image, [cv2.IMWRITE_JPEG_QUALITY, 90])
        np.savez(path.with_suffix(".npz"), photo.printed_marks, photo.spine)
    return book, path, *np.load(path.with_suffix(".npz")).values()


def main(titles: int = 100, books: int = 20, seed: int = 0, station: str = "books"):
    counts, tallies = Counter(), []
    for title in range(titles):
        design = random_design(Chance(seed, title, STREAM))
        shots = [shot(seed, title, index, design) for index in range(3 + books)]
        with tempfile.TemporaryDirectory() as folder:
            try:
                photos = Listing([path for _, path, _, _ in shots[:3]])
                inspector = Inspector(teach(photos, Path(folder), lambda _: None, like=station))
            except LinewatchError as error:
                counts["titles refused"] += 1
                print(f"title {title}: {error}")
                continue
        for book, path, marks, spine in shots[3:]:
            inspection = inspector.inspect(path)
            named = tuple((alarm.kind, alarm.signature) for alarm in inspection.alarms)
            if book.faults:
                counts.update(faulty=1, passed=not named, named=named == book.faults)
            else:
                counts.update(good=1, rejected=bool(named))
            if named != book.faults:
                print(f"{path}: {book.faults}, but {[a.message for a in inspection.alarms]}")
            objects = inspection.objects
            tallies.append(tally(objects.boxes[objects.among(["mark"])], marks, spine[4]))
    print(f"\nTitles that teach refused: {counts['titles refused']} of {titles}")
    print(f"Faulty books that passed: {counts['passed']} of {counts['faulty']}")
    print(f"Good books rejected: {counts['rejected']} of {counts['good']}")
    print(f"Right kind and signature: {counts['named']} of {counts['faulty']}")
    print(
        "Marks: precision {precision:.2%}, recall {recall:.2%}, of {labelled:,}".format_map(
            rates(tallies)
        )
    )


if __name__ == "__main__":
    typer.run(main)
