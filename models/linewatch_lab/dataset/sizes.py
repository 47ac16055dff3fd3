"""From the pixels that COCO and VOC count in, to shares of the picture as displayed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from linewatch.boxes import Floats
from linewatch.capture.decoding import header_of
from linewatch.errors import UnreadableError

# For each EXIF orientation that swaps the sides: whether x and y then run backwards.
_QUARTER_TURNS = {5: (0, 0), 6: (1, 0), 7: (1, 1), 8: (0, 1)}


def displayed_size(photo: Path) -> tuple[int, int, int]:
    """Width and height after EXIF rotation, and the orientation. Only the header is read."""
    try:
        with header_of(photo) as header:
            # A PNG's own getexif decodes the pixels, and a TIFF's size is already turned.
            exif = Image.Image.getexif(header) if header.format != "TIFF" else {}
            orientation = exif.get(ExifTags.Base.Orientation, 1)
            width, height = header.size
    except UnreadableError as error:
        raise ValueError(f"{photo.name} is not a readable image") from error
    if orientation in _QUARTER_TURNS:
        width, height = height, width
    return width, height, orientation


def to_shares(photo: Path, width: float, height: float) -> Callable[[Floats], Floats]:
    """`width` and `height` are what the label file says of the photo, or 0 if it is silent."""
    real_width, real_height, orientation = displayed_size(photo)
    if not (width > 0 and height > 0):
        width, height = real_width, real_height
    size = np.array([width, height], float)
    if width == height or (width, height) != (real_height, real_width):
        return lambda points: _in_pixels(points) / size  # this holds for a photo resized since, too
    if orientation not in _QUARTER_TURNS:
        raise ValueError(
            f"the labels are for {width:g} x {height:g} pixels, but {photo.name} is "
            f"{real_width} x {real_height}: it was turned after it was labelled"
        )
    # The labelling tool ignored the EXIF rotation.
    backwards = np.array(_QUARTER_TURNS[orientation])
    return lambda points: backwards + (1 - 2 * backwards) * (_in_pixels(points) / size)[:, ::-1]


def _in_pixels(points: Floats) -> Floats:
    if points.max() <= 1 and (points % 1).any() and points.min() >= 0:
        raise ValueError("coordinates must be in pixels, not in shares of the picture")
    return points
