"""Laying a title's ladder over a spine that may lie either way round."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats
from linewatch.quality.alignment import Alignment, align
from linewatch.quality.spine import Spine
from linewatch.station.title import Title

# The spine's ends and perspective are measured with some error, which moves all its marks
# together. So much of that is taken out, as a share of the length and in steps, whichever is less.
_MAX_DRIFT, _MAX_DRIFT_STEPS = 0.012, 0.4
_USUAL_DRIFT = 0.004
_MARK_LENGTH_RATIO = 1.3


@dataclass(frozen=True)
class Comparison:
    """`positions` are the spine's, without their drift. `ladder` is the title's, as it was laid."""

    spine: Spine
    positions: Floats
    ladder: Floats
    alignment: Alignment


def compare(spine: Spine, title: Title) -> Comparison:
    """The reading of the spine that needs the fewest faults.

    A book can be turned but not mirrored, so one that was gathered in reverse fails, unless the
    title leaves `first_fold` open.
    """
    turns = [spine, spine.half_turned()]
    readings = turns * (title.first_fold != "bottom")
    readings += [turn.upwards() for turn in turns if title.first_fold != "top"]
    comparisons = []
    for reading in readings:
        for ladder in _placements(reading.positions, title):
            positions = reading.positions - _drift(reading.positions, ladder, title)
            alignment = align(positions, ladder, title.leeway)
            comparisons.append(Comparison(reading, positions, ladder, alignment))
            if not alignment.faults and not title.floats:
                return comparisons[-1]
    if title.floats:  # a straight ladder then fits both ways, and counts from the nearer end
        return min(comparisons, key=lambda c: (round(c.alignment.cost, 1), c.ladder[0]))
    return min(comparisons, key=lambda c: c.alignment.cost)


def stranger(comparison: Comparison, title: Title) -> str | None:
    """Why the book is another title's, if it is."""
    faults, folds = comparison.alignment.faults, len(comparison.positions)
    if len(faults) > max(2, title.signatures // 3):
        return f"it differs in {len(faults)} places, with {folds} folds for {title.signatures}"
    ratio = comparison.spine.mark_length / (title.mark_length or comparison.spine.mark_length)
    if not 1 / _MARK_LENGTH_RATIO < ratio < _MARK_LENGTH_RATIO:
        return f"its marks are {ratio:.1f} times as long as the title's"
    if not faults:
        shift = abs(float(np.mean(comparison.positions - comparison.ladder)))
        if shift > title.leeway / 2:
            return "its whole ladder lies beside the title's"
    return None


def _placements(seen: Floats, title: Title) -> Iterator[Floats]:
    """A ladder with no start is tried where the book's first marks put it, and its last."""
    ladder = title.ladder
    if not title.floats:
        yield ladder
        return
    count = min(len(seen), len(ladder))
    firsts, lasts = seen[:count] - ladder[:count], seen[-count:] - ladder[-count:]
    starts: list[float] = []
    for offsets in (firsts, firsts[:1], firsts[1:2], lasts[-1:], lasts[-2:-1]):
        if len(known := offsets[~np.isnan(offsets)]):
            guess, both = np.median(known), np.concatenate([firsts, lasts])
            agreeing = both[np.abs(both - guess) < title.leeway]
            start = float(np.median(agreeing) if len(agreeing) else guess)
            if all(abs(start - other) > title.leeway for other in starts):
                starts.append(start)
    yield from (ladder + start for start in starts or [0.0])


def _drift(seen: Floats, ladder: Floats, title: Title) -> Floats:
    """A smooth error that the marks share, fitted to those that lie near some rung."""
    folds = np.arange(len(seen))
    nearby = np.abs(folds[:, None] - np.arange(len(ladder))) <= 1 + abs(len(seen) - len(ladder))
    errors = np.where(nearby, np.nan_to_num(seen[:, None] - ladder, nan=1), 1)
    errors = errors[folds, np.abs(errors).argmin(axis=1)]
    near = np.abs(errors) < title.spacing / 2
    if not near.any():
        return np.zeros_like(seen)
    along = np.nan_to_num(seen) - np.mean(seen[near])
    terms = np.column_stack([np.full_like(along, 3), along, 2 * along**2, folds / len(seen) - 0.5])
    scatter = title.leeway / 4
    drift = np.full_like(seen, np.median(errors[near]))
    for _ in range(2):
        weighted = terms.T * near / (1 + ((errors - drift) / (2 * scatter)) ** 2) ** 2
        prior = np.eye(terms.shape[1]) * (scatter / _USUAL_DRIFT) ** 2
        drift = terms @ np.linalg.solve(weighted @ terms + prior, weighted @ errors)
    limit = min(_MAX_DRIFT, _MAX_DRIFT_STEPS * title.spacing)
    return np.clip(drift, -limit, limit)
