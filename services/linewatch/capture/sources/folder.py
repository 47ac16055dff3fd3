"""A watched folder, which is how smart cameras deliver. Files are left where they are.

It is polled, since change notices do not cross network shares. A file is known by its path, size
and time, so a name that is written again is a new frame.
"""

import os
import time
from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from linewatch.capture.camera_file import Camera
from linewatch.capture.decoding import pixels_of, read_file
from linewatch.capture.files import is_hidden, is_picture_folder, may_be_frame
from linewatch.capture.grab import CameraError, Content, Grab, holding
from linewatch.capture.state import State, Version
from linewatch.errors import UnreadableError
from linewatch.records import digest
from linewatch.station.settings import Capture
from linewatch.wording import source_name

# A file is read once it has not changed for so long. If it is then no whole image, its writer
# gets the longer time to finish, before the frame is called unreadable.
QUIET_S, PATIENCE_S = 0.5, 30
_POLL_S = 0.1
_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", "~")


def grabs(camera: Camera, state: State) -> Generator[Grab | None]:
    root = Path(camera.device).absolute()
    ledger = state.files(camera.name, source_name(root))
    # For each new file: its version, when we first saw that, and when to try reading it.
    new: dict[str, tuple[Version, float, float]] = {}
    while True:
        began_s = time.monotonic()
        try:
            found = dict(_scan(root))
        except OSError as error:
            raise CameraError(f"cannot read the folder: {error.strerror}") from None
        now_s = time.monotonic()
        if found:  # a share that is not mounted looks empty
            ledger.keep_only(found)
        new = {
            path: new[path] if path in new and new[path][0] == version else (version, now_s, now_s)
            for path, version in found.items()
            if not ledger.has(path, version)
        }
        for path, (version, seen_s, tried_s) in sorted(new.items(), key=lambda n: (n[1][0], n[0])):
            if now_s - tried_s < QUIET_S:
                continue
            content = _whole(Path(path))
            unfinished = isinstance(content, UnreadableError) and now_s - seen_s < PATIENCE_S
            if unfinished or _version(path) != version:
                new[path] = version, seen_s, now_s
                continue
            name, key = source_name(path), digest(path, *version)
            done = partial(ledger.record, path, version)
            written = datetime.fromtimestamp(version[0] / 1e9, UTC)
            ledger.hold(path, version)
            yield Grab(
                holding(content),
                now_s,
                waits=True,
                source=name,
                key=key,
                done=done,
                arrived_at=written,
            )
        yield None
        time.sleep(min(max(_POLL_S, 2 * (now_s - began_s)), 1))


def _scan(folder: str | Path) -> Iterator[tuple[str, Version]]:
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not is_hidden(entry.name)]
    for entry in entries:
        try:
            if entry.is_dir(follow_symlinks=False):
                yield from () if is_picture_folder(Path(entry)) else _scan(entry.path)
            elif _is_frame(entry) and (version := _version(entry.path)):
                yield entry.path, version
        except FileNotFoundError:  # a folder that has just been cleared away
            continue


def _is_frame(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    return entry.is_file() and may_be_frame(name) and not name.endswith(_UNFINISHED)


def _version(path: str) -> Version | None:
    try:
        status = os.stat(path)  # noqa: PTH116  A Path for each file would double a scan's time.
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


def _whole(path: Path) -> Content:
    try:
        data = read_file(path)
        pixels_of(data, Capture())
    except UnreadableError as error:
        return error
    return data
