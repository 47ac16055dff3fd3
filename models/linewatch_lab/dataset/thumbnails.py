"""One quick look at each photo: whether it decodes, its size, and what it roughly shows."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Pixels
from linewatch.capture.decoding import check_for_gaps, check_header, pixels_of, read_file
from linewatch.errors import UnreadableError
from linewatch.station.settings import Capture
from linewatch_lab.dataset.contents import Item
from linewatch_lab.dataset.faults import Fault
from linewatch_lab.dataset.sizes import displayed_size

SIDE_PX = 64
# A JPEG decodes several times faster at a fraction of its size.
_REDUCED = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
}


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """`whole` is the photo squeezed to a square, and `middle` the largest square in its middle."""

    item: Item
    width_px: int
    height_px: int
    whole: Pixels
    middle: Pixels


def thumbnails(items: Sequence[Item]) -> list[Thumbnail | Fault]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(_thumbnail, items))


def _thumbnail(item: Item) -> Thumbnail | Fault:
    try:
        data = read_file(item.path)
        check_header(data)
        width, height, _ = displayed_size(item.path)
        fits = [flag for by, flag in _REDUCED.items() if min(width, height) >= 2 * by * SIDE_PX]
        image = None
        if fits and data.startswith(b"\xff\xd8"):
            image = cv2.imdecode(np.frombuffer(data, np.uint8), fits[0])
        if image is None:
            image = pixels_of(data, Capture())
        else:
            check_for_gaps(data, image)
    except (UnreadableError, ValueError) as error:
        return Fault(item.path, None, str(error))
    side = min(image.shape)
    top, left = ((extent - side) // 2 for extent in image.shape)
    whole, middle = (
        np.asarray(cv2.resize(view, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA), np.uint8)
        for view in (image, image[top : top + side, left : left + side])
    )
    return Thumbnail(item, width, height, whole, middle)
