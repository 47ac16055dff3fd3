import io

import cv2
import pytest

from linewatch.capture.files import _VideoFile, list_files, shots
from linewatch.errors import LinewatchError, UnreadableError
from tests.drawing import draw, hulls


def test_a_folder_gives_its_frames_in_natural_order(tmp_path):
    frames = ["a/x.jpg", "b/x.jpg", "café 2.JPG", "café 10.png", "phone.heic"]
    for name in [
        *frames,
        "Thumbs.db",
        ".DS_Store",
        "._x.jpg",
        "notes.txt",
        "old/.linewatch",
        "old/1.jpg",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert list_files([tmp_path]).files == [tmp_path / name for name in frames]


def test_nothing_to_inspect_is_an_error(tmp_path):
    with pytest.raises(LinewatchError, match="no images"):
        list_files([tmp_path])
    with pytest.raises(LinewatchError, match="No such file"):
        list_files([tmp_path / "absent"])


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".avi", "MJPG"), (".mp4", "mp4v"), (".mkv", "MJPG")]
)
def test_a_video_gives_every_frame_and_a_cut_one_says_so(tmp_path, suffix, codec):
    path = tmp_path / f"clip é %d{suffix}"
    writer = cv2.VideoWriter(
        str(tmp_path / f"v{suffix}"), cv2.VideoWriter.fourcc(*codec), 10, (640, 480), False
    )
    for seed in range(8):
        writer.write(draw(hulls(seed=seed)))
    writer.release()
    (tmp_path / f"v{suffix}").rename(path)
    whole = list(shots([path]))
    assert [frame.video_frame for frame, _ in whole] == list(range(8))
    assert all(picture.shape == (480, 640, 3) for _, picture in whole)

    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert isinstance(list(shots([path]))[-1][1], UnreadableError)


def test_a_seek_before_a_videos_start_fails_without_an_exception_for_opencv_to_crash_on(tmp_path):
    (path := tmp_path / "a.avi").write_bytes(b"RIFF")
    with _VideoFile(io.FileIO(path)) as file:
        assert [file.seek(offset) for offset in (-8, 2**70, 2)] == [-1, -1, 2]
