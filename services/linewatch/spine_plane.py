"""Between a frame and the plane of a spine that lies in it, in perspective.

An outline is the spine's four corners, clockwise, with a long side from the first to the second.
"""

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels, direction


def onto(rectangle: tuple[float, float, float, float], outline: Floats) -> Floats:
    """The homography from a rectangle's left, top, right and bottom to an outline."""
    source = np.array(rectangle, np.float32)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    return np.asarray(cv2.getPerspectiveTransform(source, outline.astype(np.float32)), float)


def moved(homography: Floats, points: Floats) -> Floats:
    projected = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(projected[..., :2] / projected[..., 2:])


def moved_boxes(homography: Floats, boxes: Floats) -> Floats:
    """Each box's axis is moved end by end. Its length stays along that axis, even if shorter."""
    centres = boxes[:, :2]
    along = direction(boxes[:, 4]) * boxes[:, 2:3] / 2
    across = direction(boxes[:, 4] + np.pi / 2) * boxes[:, 3:4] / 2
    start, end = moved(homography, centres - along), moved(homography, centres + along)
    side = moved(homography, centres + across) - moved(homography, centres - across)
    axis = end - start
    sizes = np.hypot(*axis.T), np.hypot(*side.T)
    return np.column_stack([(start + end) / 2, *sizes, np.arctan2(axis[:, 1], axis[:, 0])])


def sides_px(outline: Floats) -> tuple[float, float]:
    """The mean length and thickness."""
    sides = np.hypot(*(np.roll(outline, -1, axis=0) - outline).T)
    return float(sides[::2].mean()), float(sides[1::2].mean())


def warped(image: Pixels, to_frame: Floats, size: tuple[int, int]) -> Pixels:
    """A picture of this width and height, whose points `to_frame` maps into `image`."""
    centred = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    matrix = np.linalg.inv(centred) @ to_frame @ centred
    return np.asarray(cv2.warpPerspective(image, matrix, size, None, flags, cv2.BORDER_REPLICATE))
