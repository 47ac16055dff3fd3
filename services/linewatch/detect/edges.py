"""Which objects the picture's edge may have cut, on any side."""

import numpy as np

from linewatch.boxes import Floats, Mask, direction

# A detector's box stops about this short of an edge that cuts its object.
_MARGIN_PX, _MARGIN_WIDTHS = 1.5, 0.03


def at_edge(boxes: Floats, shape: tuple[int, ...]) -> Mask:
    """By the ellipse in each box, since a round part's box may lie at any angle."""
    cos_sin = direction(boxes[:, 4])
    reach = np.hypot(cos_sin * boxes[:, 2:3], cos_sin[:, ::-1] * boxes[:, 3:4]) / 2
    reach += np.maximum(_MARGIN_PX, _MARGIN_WIDTHS * boxes[:, 3:4])
    room = np.minimum(boxes[:, :2], np.array([shape[1], shape[0]]) - boxes[:, :2])
    return np.asarray((reach > room).any(axis=1))
