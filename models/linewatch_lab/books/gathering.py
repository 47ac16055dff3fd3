"""Titles, and the books that a gathering line makes of them, right or wrong."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from linewatch.boxes import Floats
from linewatch_lab.render.chance import Chance

Defect = Literal["missing", "duplicate", "swapped", "upside_down", "foreign", "unmarked"]
DEFECTS: tuple[Defect, ...] = (
    "missing", "duplicate", "swapped", "upside_down", "foreign", "unmarked",
)  # fmt: skip
# A mark that has moved by fewer steps than this is where a good book's might be.
VISIBLE_STEPS = 0.75


@dataclass(frozen=True)
class Design:
    """A title. Sizes are shares of the spine's length, and `look` seeds its paper and print."""

    positions: Floats
    thicknesses: Floats
    step: float
    mark_length: float
    first_on_top: bool
    look: int


@dataclass(frozen=True)
class Book:
    """`positions` holds each fold's mark, or NaN. `faults` holds alarm kinds and signatures."""

    design: Design
    positions: Floats
    thicknesses: Floats
    faults: tuple[tuple[str, int], ...] = ()


def random_design(chance: Chance, count: int | None = None) -> Design:
    """A ladder that runs once, starts again or turns back, and whose first mark is plain."""
    count = count or int(chance.between(4, 61) if chance.happens(0.4) else chance.between(8, 34))
    start, pattern = chance.between(0.05, 0.22), chance.integers(3)
    run = count if pattern == 0 else min(count, int(chance.integers(4, 21)))
    room = 1 - 2 * start - 0.04
    step = min(chance.between(0.55, 1) * room / (run - 1), chance.between(0.035, 0.09))
    rungs = np.arange(count) % run
    if pattern == 2:
        # Where it turned all the way back, nothing would tell the last signature from the first.
        run += (count - 1) % (2 * run - 2) == 0
        step = min(step, room / (run - 1))
        rungs = run - 1 - np.abs(np.arange(count) % (2 * run - 2) - (run - 1))
    pitch = chance.log_between(0.0048, min(0.032, 0.46 / count))
    thicknesses = np.full(count, pitch)
    if pitch > 0.009 and chance.happens(0.15):
        thicknesses[chance.random(count) < 0.15] *= chance.between(0.55, 0.8)
    mark_length = float(np.clip(step * chance.between(0.6, 1.15), 0.012, 0.075))
    look = int(chance.integers(2**31))
    return Design(start + step * rungs, thicknesses, step, mark_length, chance.happens(0.5), look)


def gather(chance: Chance, design: Design, *defects: Defect) -> Book:
    """A book with these defects, each where it can be seen, and on signatures of its own."""
    folds = [[position] for position in design.positions.tolist()]
    free, faults = set(range(len(folds))), []
    visible = VISIBLE_STEPS * design.step
    for defect in defects:
        for index in chance.permutation(sorted(free)).tolist():
            own = folds[index][0]
            if defect == "swapped":
                if index + 1 not in free or abs(folds[index + 1][0] - own) < visible:
                    continue
                folds[index], folds[index + 1] = folds[index + 1], folds[index]
                free.remove(index + 1)
            elif defect == "upside_down":
                if abs(1 - 2 * own) < visible:
                    continue
                folds[index] = [1 - own]
            elif defect == "foreign":
                places = chance.uniform(0.05, 0.95, 50)
                clear = np.minimum(abs(places - own), abs(places - 1 + own)) > visible
                folds[index] = [places[clear][0]]
            else:
                folds[index] = {"missing": [], "duplicate": [own, own]}.get(defect, [np.nan])
            free.remove(index)
            faults.append(("foreign" if defect == "unmarked" else defect, index + 1))
            break
    thicknesses = np.repeat(design.thicknesses, [len(fold) for fold in folds])
    positions = np.array([position for fold in folds for position in fold])
    return Book(design, positions, thicknesses, tuple(sorted(faults, key=lambda f: f[1])))


def random_book(chance: Chance) -> Book:
    """A book to learn from: any title, and faulty more often than not."""
    count = int(chance.choice([0, 1, 2, 3], p=[0.3, 0.3, 0.25, 0.15]))
    design = random_design(chance)
    kinds = chance.integers(len(DEFECTS), size=min(count, len(design.positions) // 3))
    book = gather(chance, design, *(DEFECTS[kind] for kind in kinds))
    if chance.happens(0.15):  # the hardest to see: an outer fold with no mark
        book.positions[-int(chance.happens(0.5))] = np.nan
    return book
