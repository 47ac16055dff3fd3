"""Damaged and outsize pictures and videos. Each gives pixels, or an `unreadable` frame."""

import io
import os

import cv2
import numpy as np
import pytest
from PIL import Image

from linewatch.capture import decoding
from linewatch.capture.decoding import pixels_of
from linewatch.capture.files import shots
from linewatch.errors import UnreadableError
from linewatch.station.settings import Capture
from linewatch_lab.dataset.sizes import displayed_size
from tests.drawing import draw, encoded, hulls
from tests.limits.capped import capped
from tests.limits.hostile import damaged, right_or_refused

IMAGE = draw([[24, 16, 28, 8, 0.3]], (32, 48))


def saved(kind, mode="L", **options):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(IMAGE).convert(mode).save(file := io.BytesIO(), kind, exif=exif, **options)
    return file.getvalue()


FILES = [
    *(saved(kind) for kind in ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM")),
    *(saved(kind, "P") for kind in ("PNG", "TIFF", "BMP")),
    *(
        saved(kind, save_all=True, append_images=[Image.new("L", (48, 32))])
        for kind in ("MPO", "PNG", "TIFF")
    ),
    saved("JPEG", "RGB", progressive=True),
    saved("TIFF", "RGB", compression="tiff_lzw"),
    encoded(IMAGE.astype(np.uint16) * 16, ".png"),
]


@capped
def test_a_damaged_picture_gives_pixels_or_is_unreadable():
    for file in FILES:
        for number, spoiled in enumerate(damaged(file, 200, head=150)):
            with right_or_refused(spoiled, UnreadableError):
                pixels = pixels_of(spoiled, Capture(colour=number % 2))
                assert (pixels.dtype, pixels.shape[2:]) == (np.uint8, (3,) * (number % 2))


@capped
def test_a_damaged_photo_gives_its_size_or_is_a_fault_of_the_data_set(tmp_path):
    for file in FILES:
        for spoiled in damaged(file, 60, head=150):
            (tmp_path / "a.png").write_bytes(spoiled)
            with right_or_refused(spoiled, ValueError):
                assert min(displayed_size(tmp_path / "a.png")[:2]) > 0


@capped
def test_a_damaged_video_gives_frames_or_an_unreadable_one(tmp_path):
    for name, codec in (("a.avi", "MJPG"), ("a.mp4", "mp4v"), ("a.mkv", "mp4v")):
        file, fourcc = tmp_path / name, cv2.VideoWriter.fourcc(*codec)
        writer = cv2.VideoWriter(str(file), fourcc, 5, (48, 32), False)
        for shift in range(4):
            writer.write(np.roll(IMAGE, shift))
        writer.release()
        assert [type(picture) for _, picture in shots([file])] == [np.ndarray] * 4
        # So many of the AVI reach a negative offset, on which OpenCV can crash.
        for spoiled in damaged(file.read_bytes(), 900 if codec == "MJPG" else 200, head=300):
            file.write_bytes(spoiled)
            with right_or_refused(spoiled, ()):
                kinds = [type(picture) for _, picture in shots([file])]
                assert 0 < len(kinds) < 100
                assert set(kinds) <= {np.ndarray, UnreadableError}


@pytest.mark.parametrize("turned", [False, True])
@capped
def test_the_thinnest_and_longest_frame_is_judged_and_drawn(turned):
    from linewatch import Inspector
    from linewatch.records import Alarm
    from linewatch.report import pictures

    tile, inspector = draw(hulls((100, 500)), (100, 500)), Inspector("hulls")
    strip = np.pad(tile, [(0, 0), (decoding.MAX_SIDE_PX - 500, 0)], mode="median")
    strip = np.ascontiguousarray(strip.T) if turned else strip
    inspection = inspector.inspect(strip)
    assert inspection.objects.boxes[:, :2].max() > decoding.MAX_SIDE_PX - 500
    assert pictures.overview(strip, inspection)
    assert pictures.evidence(strip, inspection, Alarm("a", "oversize", "Long", 0))
    thinnest = tile[22 : 22 + decoding.MIN_SIDE_PX]
    assert inspector.inspect(thinnest.T if turned else thinnest).verdict != "unreadable"
    for shape, cause in (((15, 500), "too small"), ((16, decoding.MAX_SIDE_PX + 1), "too large")):
        with pytest.raises(UnreadableError, match=cause):
            pixels_of(np.zeros(shape[::-1] if turned else shape, np.uint8), Capture())


@capped
def test_a_picture_may_have_80_megapixels():
    rows = decoding.MAX_PIXELS // 10_000
    whole, over = (encoded(np.zeros((n, 10_000), np.uint8), ".jpg") for n in (rows, rows + 1))
    assert pixels_of(whole, Capture()).size == decoding.MAX_PIXELS
    with pytest.raises(UnreadableError, match="too large"):
        pixels_of(over, Capture())


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_jpeg_that_has_lost_a_part_is_not_judged_by_the_rest(mode):
    file = saved("JPEG", mode, quality=95)
    for holed in (file[:-200] + file[-2:], file[:-300] + file[-100:]):
        with pytest.raises(UnreadableError, match="data is lost"):
            pixels_of(holed, Capture(colour=mode == "RGB"))


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"subsampling": 0}, {"restart_marker_rows": 1}]
)
def test_a_whole_jpeg_may_have_grey_corners(mode, options):
    padded = Image.fromarray(np.pad(IMAGE, 33, constant_values=128)).convert(mode)
    padded.save(file := io.BytesIO(), "JPEG", **options)
    assert abs(int(pixels_of(file.getvalue() + bytes(9), Capture())[-1, -1]) - 128) < 2


def test_a_jpeg_of_countless_scans_is_refused_from_its_markers():
    file = saved("JPEG", progressive=True)
    last, spare = file[file.rindex(b"\xff\xda") : -2], decoding.MAX_SCANS - file.count(b"\xff\xda")
    decoding.check_header(file[:-2] + last * spare + file[-2:])
    with pytest.raises(UnreadableError, match="100 scans"):
        pixels_of(file[:-2] + last * (spare + 1) + file[-2:], Capture())


@capped
def test_a_picture_that_is_huge_or_a_pipe_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    (tmp_path / "huge.png").touch()
    os.truncate(tmp_path / "huge.png", decoding.MAX_FILE_BYTES + 1)
    for name, words in (("pipe.png", "a pipe"), ("huge.png", "too large"), ("a\0b", "name")):
        with pytest.raises(UnreadableError, match=words):
            pixels_of(tmp_path / name, Capture())
