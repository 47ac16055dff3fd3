"""Telling print from marks. The reader compares a fold only with those near it."""

import cv2
import numpy as np

from linewatch.boxes import Floats, Mask

# Print is repeated from fold to fold, at no less than this share of its darkness. It takes at
# least such a share of the paper's light.
_AS_DARK, _FAINTEST = 0.8, 0.08
# What is dark for more columns than this is shade.
_WIDEST = np.ones((1, 49), np.uint8)


def printed(folds: Floats, marks: Floats) -> Mask:
    """Whether each mark's place is as dark on two folds whose own marks are elsewhere.

    `folds` has each fold's brightness along the strip, and `marks` its likeliest mark's box there.
    """
    x, length = marks[:, 0], marks[:, 2]
    columns = np.arange(folds.shape[1]) + 0.5
    under = (length[:, None] / 2 + 0.5 - np.abs(columns - x[:, None])).clip(0, 1)
    paper = cv2.morphologyEx(folds, cv2.MORPH_CLOSE, _WIDEST)
    darkness = under @ (1 - folds / (paper + 1e-3)).T
    elsewhere = np.abs(x[:, None] - x) > (length[:, None] + length) / 2
    least = np.maximum(_AS_DARK * darkness.diagonal(), _FAINTEST * length)
    alike = elsewhere & (darkness > least[:, None])
    return np.asarray(alike.sum(axis=1) >= 2)
