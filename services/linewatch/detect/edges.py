"""Which objects the picture's edge may have cut."""

import numpy as np

from linewatch.boxes import Floats, Mask, clipped, direction

# A box can stop short of the edge that cuts its object: by 5% of a rendered disc.
_MARGIN_PX, _MARGIN_SIZES = 1.5, 0.08
# An end this near the edge, in widths, may go on beyond it.
_END_WIDTHS = 0.6


def end_at_edge(boxes: Floats, shape: tuple[int, ...]) -> Mask:
    """Those whose length is only a lower bound."""
    stretched = boxes.copy()
    stretched[:, 2] += 2 * _END_WIDTHS * np.minimum(boxes[:, 3], boxes[:, 2] / 4)
    return np.asarray(clipped(stretched, shape[1], shape[0])[:, 2] < stretched[:, 2] - 1e-3)


def at_edge(boxes: Floats, shape: tuple[int, ...]) -> Mask:
    """On any side, by the ellipse in each box, since a round part's box may lie at any angle."""
    cos_sin = direction(boxes[:, 4])
    reach = np.hypot(cos_sin * boxes[:, 2:3], cos_sin[:, ::-1] * boxes[:, 3:4]) / 2
    size = np.minimum(boxes[:, 2:3], 2 * boxes[:, 3:4])
    reach += np.maximum(_MARGIN_PX, _MARGIN_SIZES * size)
    room = np.minimum(boxes[:, :2], np.array([shape[1], shape[0]]) - boxes[:, :2])
    return np.asarray((reach > room).any(axis=1))
