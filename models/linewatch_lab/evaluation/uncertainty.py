"""How far a figure might move on other photos like these. Intervals are of 95%."""

import numpy as np
from scipy.special import betaincinv

from linewatch.boxes import Floats

_RESAMPLES = 1000
Tallies = list[tuple[int, int, int]]


def share_interval(count: float, total: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return float(low), float(high)


def f1_interval(tallies: Tallies) -> tuple[float, float]:
    """Mistakes come in bunches, so whole photos are drawn again.

    That shows no spread where all went well, so the objects' own interval is the least.
    """
    right, found, labelled = np.sum(tallies, axis=0).tolist()
    low, high = (2 * s / (1 + s) for s in share_interval(right, found + labelled - right))
    drawn_low, drawn_high = np.percentile(_resampled_f1(tallies), (2.5, 97.5)).tolist()
    return min(low, drawn_low), max(high, drawn_high)


def gain_interval(first: Tallies, second: Tallies) -> tuple[float, float]:
    """Of the first F1 less the second, with the same photos drawn for both."""
    low, high = np.percentile(_resampled_f1(first) - _resampled_f1(second), (2.5, 97.5)).tolist()
    return low, high


def _resampled_f1(tallies: Tallies) -> Floats:
    random, table = np.random.default_rng(0), np.array(tallies)
    draws = (random.integers(len(table), size=len(table)) for _ in range(_RESAMPLES))
    right, found, labelled = np.array([table[rows].sum(axis=0) for rows in draws]).T
    return np.where(found + labelled, 2 * right / np.maximum(found + labelled, 1), 1)
