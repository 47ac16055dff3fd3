"""Grading the marks found on labelled books, by the book paper's measures."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from linewatch.boxes import Floats
from linewatch.quality.checkers import ACCEPTED_VOTE, MATCH_IOU, check, iou, upright
from linewatch_lab.evaluation.scoring import Scored, rates


def tally(found: Floats, truth: Floats, angle: float) -> tuple[int, int, int]:
    """How many marks are right at the paper's IoU, found and labelled, on a spine at this angle."""
    if not len(found) or not len(truth):
        return 0, len(found), len(truth)
    overlaps = iou(upright(found, angle)[:, None], upright(truth, angle))
    matched = overlaps.argmax(axis=1)[overlaps.max(axis=1) > MATCH_IOU]
    return len(np.unique(matched)), len(found), len(truth)


def book_figures(
    pictures: Sequence[Scored], names: tuple[str, ...], confidence: float
) -> dict[str, float]:
    """Each checker's mean against the labels, the share of books whose vote the paper would
    accept, and the marks' precision and recall. Empty if no picture has a labelled mark."""
    mark, spine = (names.index(name) if name in names else len(names) for name in ("mark", "spine"))
    tallies, grades = [], []
    for picture in pictures:
        truth, spines = (picture.truth[picture.true_classes == kind] for kind in (mark, spine))
        kept = (picture.classes == mark) & (picture.confidence >= confidence)
        angle = float(np.concatenate([spines[:, 4], truth[:, 4], [0]])[0])
        tallies.append(tally(picture.found[kept], truth, angle))
        if len(truth):
            region = max(picture.confidence[picture.classes == spine], default=1.0)
            grades.append(
                check(picture.found[kept], picture.confidence[kept], truth, angle, region)
            )
    if not grades:
        return {}
    means = {key: float(np.mean([asdict(g)[key] for g in grades])) for key in asdict(grades[0])}
    accepted = float(np.mean([grade.vote >= ACCEPTED_VOTE for grade in grades]))
    return {**rates(tallies), **means, "accepted": accepted}
