import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from linewatch.capture.decoding import pixels_of
from linewatch.errors import UnreadableError
from linewatch.station.settings import Capture
from tests.drawing import draw, encoded, with_long_one

IMAGE = draw(with_long_one())


def by_pillow(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def turned_on_its_side(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return by_pillow(Image.fromarray(np.rot90(IMAGE)), kind, exif=exif, quality=95)


def deep(bits):
    return (IMAGE / 255 * (2**bits - 1)).round().astype(np.uint16)


SAME_PICTURE = {
    **{
        suffix: encoded(IMAGE, suffix)
        for suffix in (".png", ".tif", ".bmp", ".webp", ".jpg", ".pgm")
    },
    "progressive": encoded(IMAGE, ".jpg", cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    "trailing bytes": encoded(IMAGE, ".jpg") + b"\0" * 100,
    **{f"turned {kind}": turned_on_its_side(kind) for kind in ("JPEG", "PNG", "WEBP")},
    **{
        mode: by_pillow(Image.fromarray(IMAGE).convert(mode), "PNG")
        for mode in ("RGB", "RGBA", "LA", "P")
    },
    "CMYK": by_pillow(Image.fromarray(IMAGE).convert("CMYK"), "JPEG", quality=95),
    **{f"{bits} bits": encoded(deep(bits)) for bits in (10, 12, 14, 16)},
    "12-bit colour TIFF": encoded(np.dstack([deep(12)] * 3), ".tif"),
    "12 bits and opaque": encoded(np.dstack([deep(12)] * 3 + [np.full_like(deep(12), 65535)])),
    "RGBA array": np.dstack([IMAGE] * 4),
    "strided array": np.asfortranarray(IMAGE),
}


@pytest.mark.parametrize("name", SAME_PICTURE)
def test_every_way_to_save_a_picture_gives_its_pixels(name):
    pixels = pixels_of(SAME_PICTURE[name], Capture())
    assert np.abs(pixels.astype(int) - IMAGE).mean() < 2


def test_colour_is_red_green_blue():
    red = Image.new("RGB", (32, 32), (200, 10, 30))
    assert pixels_of(by_pillow(red, "PNG"), Capture(colour=True))[0, 0].tolist() == [200, 10, 30]


@pytest.mark.parametrize(
    ("level", "stated", "expected"),
    [(40, None, 10), (2048, None, 128), (1000, 12, 62), (1000, 16, 4)],
)
def test_depth_is_the_stations_or_the_smallest_that_fits(level, stated, expected):
    image = np.full((32, 32), level, np.uint16)
    assert pixels_of(encoded(image), Capture(bit_depth=stated)).max() == expected


def test_pixels_deeper_than_the_station_says_are_refused():
    with pytest.raises(UnreadableError, match="bit_depth is 10"):
        pixels_of(deep(12), Capture(bit_depth=10))


@pytest.mark.parametrize("name", [".jpg", "progressive", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.97])
def test_a_truncated_file_is_refused(name, kept):
    data = SAME_PICTURE[name]
    with pytest.raises(UnreadableError, match="undecodable"):
        pixels_of(data[: int(len(data) * kept)], Capture())


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    data = encoded(IMAGE)
    chunk = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(UnreadableError, match=r"too large.*80 megapixels"):
        pixels_of(data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:], Capture())


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (b"", "empty"),
        (b"just text", "not a whole JPEG"),
        (np.zeros((32, 32)), "float64"),
        (np.zeros((32, 32, 2), np.uint8), "not a picture"),
        (np.zeros((1, 1), np.uint8), "too small"),
        ("absent.png", "No such file"),
        (
            by_pillow(
                Image.new("L", (32, 32)),
                "TIFF",
                save_all=True,
                append_images=[Image.new("L", (32, 32))],
            ),
            "several pictures",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_picture_is_refused_with_its_cause(picture, reason):
    with pytest.raises(UnreadableError, match=reason):
        pixels_of(picture, Capture())
