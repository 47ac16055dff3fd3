"""Frames from image files, video files and folders of them."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from linewatch.boxes import Pixels
from linewatch.capture.addresses import kind_of
from linewatch.capture.decoding import Picture, check_size
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.records import Frame
from linewatch.wording import source_name

# A frame with its picture, or with the reason why there is none.
Shot = tuple[Frame, Picture | UnreadableError]

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".wmv"})
# Anything else in a folder is tried, so that a picture in an unknown format alarms.
_NOT_FRAMES = frozenset(
    ".txt .json .jsonl .xml .yaml .yml .csv .md .html .log .ini .db .cache .xmp".split()  # noqa: SIM905
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir"})
# Each folder of pictures that linewatch writes holds this file, so that it is not taken for frames.
OUTPUT_MARK = ".linewatch"


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    skipped: int = 0

    @property
    def has_video(self) -> bool:
        return any(path.suffix.lower() in VIDEO_SUFFIXES for path in self.files)


def list_files(paths: Iterable[Path]) -> Listing:
    """The named files, and the frames in and below the named folders, in natural order."""
    listing = Listing()
    for path in paths:
        if path.is_dir():
            _walk(path, listing, frozenset())
        elif path.exists():
            listing.files.append(path)
        elif kind_of(str(path)) != "video":  # its text may hold a password
            raise LinewatchError(
                "This takes files. A camera goes to `inspect`, or in a cameras file."
            )
        else:
            raise LinewatchError(f"No such file or folder: {path}")
    if not listing.files:
        raise LinewatchError("Found no images or videos.")
    return listing


def _walk(folder: Path, listing: Listing, ancestors: frozenset[Path]) -> None:
    if folder.resolve() in ancestors:
        return
    for path in sorted(folder.iterdir(), key=_natural):
        if is_hidden(path.name):
            continue
        if path.is_dir():
            if not is_picture_folder(path):
                _walk(path, listing, ancestors | {folder.resolve()})
        elif not may_be_frame(path.name) or path.is_fifo():
            listing.skipped += 1
        else:
            listing.files.append(path)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def is_picture_folder(folder: Path) -> bool:
    return (folder / OUTPUT_MARK).exists()


def may_be_frame(name: str) -> bool:
    return f".{name.rpartition('.')[2].lower()}" not in _NOT_FRAMES


def _natural(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def shots(files: Iterable[Path], camera: str = "local") -> Iterator[Shot]:
    """Every frame of the files, numbered. Videos are read as the frames are asked for."""
    sequence = 0
    for path in files:
        is_video = path.suffix.lower() in VIDEO_SUFFIXES
        for index, (picture, _) in enumerate(video_frames(path) if is_video else [(path, 0)]):
            yield Frame(source_name(path), camera, sequence, index if is_video else None), picture
            sequence += 1


class _VideoFile(io.BufferedReader):
    """A damaged video asks for any offset, and OpenCV crashes if `seek` raises."""

    def seek(self, offset: int, whence: int = 0, /) -> int:
        try:
            return super().seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1


def video_frames(path: Path) -> Iterator[tuple[Pixels | UnreadableError, float]]:
    """Each with its time in the video, in seconds."""
    try:
        with _VideoFile(io.FileIO(path)) as file:
            video = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
            try:
                yield from _video_frames(video)
            finally:
                video.release()
    except OSError as error:
        yield UnreadableError("undecodable", f"cannot read the file: {error.strerror}"), 0
    except UnreadableError as error:
        yield error, 0


def _video_frames(video: cv2.VideoCapture) -> Iterator[tuple[Pixels, float]]:
    if not video.isOpened():
        raise UnreadableError("undecodable", "the file is not a whole video in a known format")
    check_size(int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)))
    promised, rate = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.get(cv2.CAP_PROP_FPS)
    count, reached = 0, 0.0
    while (read := video.read())[0]:
        count += 1
        at_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        reached = max(count, at_s * rate + 1)
        yield np.asarray(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)), at_s
    # Some containers only estimate their count, from their duration, so time is compared too.
    if not count or reached < promised - 1.5:
        raise UnreadableError("undecodable", f"the video ends after {count} of {promised} frames")
