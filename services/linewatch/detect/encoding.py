"""What a detector's outputs mean. Training writes this encoding and the runtime reads it.

A detector lists the anchors that may hold an object. An anchor is a cell of a grid and one of
four directions, so rods that cross in one cell are told apart.

    anchors  int32   (batch, n, 4)  x_px, y_px, stride_px, direction
    values   float32 (batch, n, k)  the columns below, then one logit for each class

Positions stay integers until they reach the host, because bfloat16 and FP16 cannot hold
a coordinate in the thousands to within a pixel.
"""

import numpy as np
from numpy.typing import NDArray

from linewatch.boxes import Floats, direction

STRIDES_PX = (8, 32)
DIRECTIONS = 4
# A fine anchor describes its object only this far each way. The tracer finds the rest.
REACH_PX = 40
# Anchors with a lower score than this logit are not listed.
LISTING_LOGIT = -1.4
# The LONG column says whether an object's length is more than this many widths.
LONG_ASPECT = 5.0

SCORE, LONG, ALONG, ACROSS, LOG_LENGTH, LOG_WIDTH, TURN, CLASSES = range(8)
# Length and width, in strides, of a box whose logarithms are 0.
UNIT_LENGTH, UNIT_WIDTH = 3.5, 1.0


def decode(anchors: NDArray[np.int32], values: Floats) -> Floats:
    """The box of each anchor. Its length lies along the anchor's direction."""
    stride = anchors[:, 2]
    heading = anchors[:, 3] * (np.pi / DIRECTIONS)
    offset = direction(heading) * values[:, [ALONG]]
    offset += direction(heading + np.pi / 2) * values[:, [ACROSS]]
    return np.column_stack(
        [
            anchors[:, :2] + offset * stride[:, None],
            np.exp(values[:, LOG_LENGTH]) * stride * UNIT_LENGTH,
            np.exp(values[:, LOG_WIDTH]) * stride * UNIT_WIDTH,
            heading + values[:, TURN],
        ]
    )
