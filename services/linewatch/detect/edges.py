"""Which objects the picture's edge may have cut, on any side."""

import numpy as np

from linewatch.boxes import Floats, Mask, direction

# A box can stop short of the edge that cuts its object: by 5% of a rendered disc.
_MARGIN_PX, _MARGIN_SIZES = 1.5, 0.08


def at_edge(boxes: Floats, shape: tuple[int, ...]) -> Mask:
    """By the ellipse in each box, since a round part's box may lie at any angle."""
    cos_sin = direction(boxes[:, 4])
    reach = np.hypot(cos_sin * boxes[:, 2:3], cos_sin[:, ::-1] * boxes[:, 3:4]) / 2
    size = np.minimum(boxes[:, 2:3], 2 * boxes[:, 3:4])
    reach += np.maximum(_MARGIN_PX, _MARGIN_SIZES * size)
    room = np.minimum(boxes[:, :2], np.array([shape[1], shape[0]]) - boxes[:, :2])
    return np.asarray((reach > room).any(axis=1))
