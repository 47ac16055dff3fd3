"""Average precision, as COCO defines it."""

import numpy as np

from linewatch.boxes import Floats, Mask

_RECALLS = np.linspace(0, 1, 101)


def average_precision(right: Mask, counted: Mask, confidence: Floats, labelled: int) -> Floats:
    """One figure for each column of `right` and `counted`, which have a row for each detection."""
    order = np.argsort(-confidence, kind="stable")
    figures = []
    for hits, kept in zip(right[order].T, counted[order].T, strict=True):
        so_far = np.cumsum(hits[kept])
        precision = np.append(so_far / np.arange(1, len(so_far) + 1), 0)
        best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
        figures.append(best_from_here[np.searchsorted(so_far / labelled, _RECALLS)].mean())
    return np.array(figures)
