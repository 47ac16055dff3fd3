"""The fewest faults that turn a title's ladder into the marks that were seen."""

from dataclasses import dataclass, replace

import numpy as np

from linewatch.boxes import Floats
from linewatch.records import FaultKind

# A foreign signature can explain any mark, so it costs more than a fault that predicts one.
_FOREIGN, _EXTRA = 1.2, 1.3
# Between explanations of equally many faults, the closer fit wins.
_MISFIT = 0.01
_MISSING: tuple[FaultKind, int, int] = "missing", 0, 1


@dataclass(frozen=True)
class Fault:
    """`fold` is the fold that shows it. `other` is the second signature of a swap."""

    kind: FaultKind
    signature: int
    fold: int | None
    other: int | None = None


@dataclass(frozen=True)
class Alignment:
    """`signatures` has, for each fold, the signature that it is or stands in place of."""

    cost: float
    faults: tuple[Fault, ...]
    signatures: tuple[int, ...]


def align(seen: Floats, ladder: Floats, tolerance: float) -> Alignment:
    """`seen` has each fold's mark, or NaN, and `ladder` each signature's.

    >>> ladder = np.array([0.1, 0.15, 0.2, 0.25])
    >>> align(ladder[[0, 1, 3]], ladder, 0.02).faults
    (Fault(kind='missing', signature=3, fold=None, other=None),)
    """
    fits, mirrored = (_misfits(marks, ladder, tolerance) for marks in (seen, 1 - seen))
    if len(seen) == len(ladder) and np.isfinite(cost := float(fits.trace())):
        return Alignment(cost, (), tuple(range(1, len(seen) + 1)))
    # costs[i, j] explains the first i folds by the first j signatures.
    moves: list[tuple[FaultKind | None, int, int, Floats]] = [
        (None, 1, 1, _padded(fits, 1, 1)),
        ("swapped", 2, 2, 1 + _padded(fits[:-1, 1:] + fits[1:, :-1], 2, 2)),
        ("upside_down", 1, 1, 1 + _padded(mirrored, 1, 1)),
        ("duplicate", 1, 0, 1 + _padded(fits, 1, 1)),
        ("foreign", 1, 1, _padded(np.full_like(fits, _FOREIGN), 1, 1)),
        ("foreign", 1, 0, np.full((len(seen) + 1, len(ladder) + 1), _EXTRA)),
    ]
    numbers = np.arange(len(ladder) + 1.0)
    costs = np.tile(numbers, (len(seen) + 1, 1))
    chosen = np.full(costs.shape, -1)
    for i in range(1, len(costs)):
        options = np.full((len(moves), len(numbers)), np.inf)
        for option, (_, folds, signatures, price) in zip(options, moves, strict=True):
            before = costs[max(i - folds, 0), : len(numbers) - signatures]
            option[signatures:] = before + price[i, signatures:]
        best = options.min(axis=0)
        costs[i] = np.minimum.accumulate(best - numbers) + numbers  # then any number are missing
        chosen[i] = np.where(costs[i] < best - 1e-9, -1, options.argmin(axis=0))

    faults, numbered = [], list[int]()
    i, j = len(seen), len(ladder)
    while i or j:
        kind, folds, signatures = _MISSING if chosen[i, j] < 0 else moves[int(chosen[i, j])][:3]
        extra = kind == "foreign" and not signatures
        number = min(j + 1, len(ladder)) if extra else j - (kind == "swapped")
        numbered += [number, j][:folds]
        i, j = i - folds, j - signatures
        if kind:
            other = number + 1 if kind == "swapped" else None
            faults.append(Fault(kind, number, i if folds else None, other))
    found = Alignment(float(costs[-1, -1]), tuple(faults[::-1]), tuple(numbered[::-1]))
    return _with_distant_swaps(found, fits)


def _misfits(seen: Floats, ladder: Floats, tolerance: float) -> Floats:
    """What it costs to take each fold for each signature."""
    errors = np.abs(seen[:, None] - ladder) / tolerance
    return np.where(errors <= 1, _MISFIT * errors**2, np.inf)


def _padded(prices: Floats, folds: int, signatures: int) -> Floats:
    return np.pad(prices, ((folds, 0), (signatures, 0)), constant_values=np.inf)


def _with_distant_swaps(found: Alignment, fits: Floats) -> Alignment:
    """Two strangers that each belong in the other's place are one swap, of two feeders."""
    faults, numbers, cost = list(found.faults), list(found.signatures), found.cost
    strangers = [
        (fault, fault.fold)
        for fault in faults
        if fault.kind in {"foreign", "upside_down"} and fault.fold is not None
    ]
    for index, (one, here) in enumerate(strangers):
        for other, there in strangers[index + 1 :]:
            exchanged = fits[here, other.signature - 1] + fits[there, one.signature - 1]
            plausible = "foreign" in {one.kind, other.kind} and one.signature < other.signature
            if plausible and np.isfinite(exchanged) and one in faults and other in faults:
                faults[faults.index(one)] = replace(one, kind="swapped", other=other.signature)
                faults.remove(other)
                numbers[here], numbers[there] = other.signature, one.signature
                cost -= 1
    return Alignment(cost, tuple(faults), tuple(numbers))
