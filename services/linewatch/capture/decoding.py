"""From a file, its bytes or an array to 8-bit pixels: grey, or red, green and blue."""

import errno
import io
import os
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from linewatch.bounded import read_bounded
from linewatch.boxes import Pixels
from linewatch.errors import UnreadableError
from linewatch.pixels import grey
from linewatch.station.settings import Capture

MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 512 * 2**20
MIN_SIDE_PX = 16
# Evidence is JPEG, which has no longer side.
MAX_SIDE_PX = 65_500
# Each scan of a progressive JPEG takes a pass over the picture. Encoders write about ten.
MAX_SCANS = 100
_SCAN = re.compile(rb"\xff\xda\x00(?:\x08\x01|\x0a\x02|\x0c\x03|\x0e\x04)")
# How Pillow fails on a damaged header. Once imported, ultralytics adds the ImportError.
_DAMAGE = (OSError, ValueError, TypeError, LookupError, SyntaxError, EOFError, OverflowError,
           struct.error, ImportError)  # fmt: skip
_CAMERA_DEPTHS = (10, 12, 14, 16)
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")

Picture = str | os.PathLike[str] | bytes | NDArray[Any]

# Pillow only reads headers here, and what it warns of gets a message of our own.
warnings.filterwarnings("ignore", module=r"PIL\.")


def pixels_of(picture: Picture, settings: Capture) -> Pixels:
    """The picture as displayed, after any EXIF rotation. An array's colours are RGB or RGBA."""
    if isinstance(picture, str | os.PathLike):
        picture = read_file(Path(picture))
    array = _decode(picture, settings) if isinstance(picture, bytes) else np.asarray(picture)
    if array.ndim not in {2, 3} or array.shape[2:] not in {(), (1,), (3,), (4,)}:
        raise UnreadableError("undecodable", f"an array of shape {array.shape} is not a picture")
    check_size(array.shape[1], array.shape[0])
    return _with_channels(eight_bit(array, settings.bit_depth), colour=settings.colour)


def read_file(path: Path) -> bytes:
    try:
        return read_bounded(path, MAX_FILE_BYTES)
    except OSError as error:
        if error.errno == errno.EFBIG:
            detail = f"the file is over {MAX_FILE_BYTES >> 20} MiB"
            raise UnreadableError("too large", detail) from error
        raise UnreadableError("undecodable", f"cannot read the file: {error.strerror}") from error


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        limit = f"the limit is {MAX_PIXELS // 10**6} megapixels"
        raise UnreadableError("too large", f"{width} x {height} pixels, and {limit}")
    if max(width, height) > MAX_SIDE_PX:
        limit = f"the limit of a side is {MAX_SIDE_PX:,}"
        raise UnreadableError("too large", f"{width} x {height} pixels, and {limit}")
    if min(width, height) < MIN_SIDE_PX:
        limit = f"each side must be at least {MIN_SIDE_PX}"
        raise UnreadableError("too small", f"{width} x {height} pixels, and {limit}")


def check_header(data: bytes) -> None:
    """Refuse what is no single image of a workable size, without decoding it."""
    if not data:
        raise UnreadableError("undecodable", "the file is empty")
    with header_of(io.BytesIO(data)) as header:
        check_size(*header.size)
        # A phone's JPEG may carry a preview or a depth map as a second picture.
        if header.format != "MPO" and getattr(header, "is_animated", False):
            raise UnreadableError("undecodable", "the file holds several pictures; split it")
        if header.info.get("progressive") and any(islice(_SCAN.finditer(data), MAX_SCANS, None)):
            raise UnreadableError("too large", f"the JPEG has over {MAX_SCANS} scans, the limit")


@contextmanager
def header_of(file: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Damage raises `UnreadableError`, also if it shows only while the header is in use."""
    try:
        with Image.open(file, formats=_FORMATS) as header:
            yield header
    except Image.DecompressionBombError as error:
        limit = f"the picture is far over the limit of {MAX_PIXELS // 10**6} megapixels"
        raise UnreadableError("too large", limit) from error
    except _DAMAGE as error:
        kinds = "JPEG, PNG, TIFF, BMP, WebP or PGM"
        raise UnreadableError("undecodable", f"the file is not a whole {kinds} image") from error


def _decode(data: bytes, settings: Capture) -> NDArray[Any]:
    check_header(data)
    flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_COLOR_RGB if settings.colour else 0)
    try:
        array = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise UnreadableError("undecodable", f"the image is damaged: {error.err}") from error
    if array is None:
        raise UnreadableError("undecodable", "the image is truncated or damaged")
    check_for_gaps(data, array)
    return array


def check_for_gaps(data: bytes, decoded: NDArray[Any]) -> None:
    """If a JPEG has lost data but not its end marker, OpenCV fills the rest with grey.

    The parts that lay there would pass unseen. FFmpeg tells that from a corner that is grey.
    """
    ends = slice(4), slice(-4, None)  # after EXIF rotation, the last corner can be any
    if data.startswith(b"\xff\xd8") and any(
        (decoded[y, x] == 128).all() for y in ends for x in ends
    ):
        import av

        decoder = av.CodecContext.create("mjpeg", "r")
        decoder.options = {"err_detect": "explode"}
        try:
            decoder.decode(av.Packet(data))
        except av.InvalidDataError as error:
            raise UnreadableError("undecodable", "a part of the JPEG's data is lost") from error
        except av.FFmpegError:  # a kind of JPEG that it does not know
            return


def eight_bit(array: NDArray[Any], bit_depth: int | None) -> Pixels:
    if array.dtype == np.uint8:
        return array
    if array.dtype != np.uint16:
        raise UnreadableError("undecodable", f"pixels must be uint8 or uint16, not {array.dtype}")
    used = int(np.atleast_3d(array)[..., :3].max()).bit_length()
    depth = bit_depth or next(depth for depth in _CAMERA_DEPTHS if depth >= used)
    if used > depth:
        message = f"the pixels use {used} bits, but the station's bit_depth is {depth}"
        raise UnreadableError("undecodable", message)
    return np.asarray(cv2.convertScaleAbs(array, alpha=255 / (2**depth - 1)))


def _with_channels(image: Pixels, *, colour: bool) -> Pixels:
    image = np.ascontiguousarray(np.atleast_3d(image)[..., :3])
    if image.shape[2] == 1:
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)) if colour else image[..., 0]
    return image if colour else grey(image)
