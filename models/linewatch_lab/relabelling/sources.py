"""Where judged frames and their pictures are kept: a run's folder, the services, a console."""

import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile

from linewatch.capture.decoding import Picture
from linewatch.capture.files import Shot, shots
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.report.run_folder import RESULTS
from linewatch.transport.settings import Settings
from linewatch_lab.relabelling.cases import Offer, parsed

Fetch = Callable[[], Picture]
_MAX_LINE_BYTES = 64 * 2**20
_NO_RESULT = "that are not results"


def from_source(source: str, scratch: Path, skipped: Counter[str]) -> Iterator[Offer]:
    if source.lower().startswith(("http://", "https://")) or source.lower().endswith(".zip"):
        return _from_console(source, scratch, skipped)
    path = Path(source)
    return _from_run(path / RESULTS if path.is_dir() else path, skipped)


def _from_run(file: Path, skipped: Counter[str]) -> Iterator[Offer]:
    """A run keeps no originals, so they are read from where they were inspected."""
    if not file.is_file():
        raise LinewatchError(f"Found no {file}. Name a folder that `linewatch inspect` wrote.")
    videos = _Videos()

    def locate(source: str, video_frame: int | None) -> Fetch | None:
        # A relative path counts from where `inspect` ran, which is usually above its folder.
        places = (folder / source for folder in (Path(), *file.resolve().parents))
        if not (path := next(filter(os.path.isfile, places), None)):
            return None
        return lambda: path if video_frame is None else videos.frame(path, video_frame)

    with file.open("rb") as raw:
        encoding = json.detect_encoding(raw.peek(4))
        with io.TextIOWrapper(raw, encoding, errors="replace") as lines:
            for line in filter(str.strip, iter(partial(lines.readline, _MAX_LINE_BYTES), "")):
                if result := parsed(line.encode()):
                    yield Offer(result, partial(locate, result.source, result.video_frame))
                else:
                    skipped[_NO_RESULT] += 1


class _Videos:
    """Seeking is not exact, so a video is read on from the frame last asked for."""

    def __init__(self) -> None:
        self._path, self._next = Path(), 0
        self._shots: Iterator[Shot] = iter(())

    def frame(self, path: Path, number: int) -> Picture:
        if path != self._path or number < self._next:
            self._path, self._next, self._shots = path, 0, shots([path])
        shot = next(islice(self._shots, number - self._next, None), None)
        self._next = number + 1
        if not shot or isinstance(shot[1], UnreadableError):
            raise UnreadableError("undecodable", f"the video has no frame {number}")
        return shot[1]


def _from_console(source: str, scratch: Path, skipped: Counter[str]) -> Iterator[Offer]:
    from linewatch.console.false_alarms import false_alarms

    for marked in false_alarms(source):
        if not (result := parsed(marked.result)):
            skipped[_NO_RESULT] += 1
            continue
        yield Offer(result, partial(_spool, marked.picture, scratch), tuple(marked.alarm_ids))


def _spool(picture: bytes | None, scratch: Path) -> Fetch | None:
    if picture is None:
        return None
    with NamedTemporaryFile(dir=scratch, delete=False) as file:
        file.write(picture)
    return partial(Path, file.name)


def from_services(settings: Settings, skipped: Counter[str]) -> Iterator[Offer]:
    """Every result that Kafka still holds, with its frame from the store."""
    from linewatch.transport.failures import BadMessageError
    from linewatch.transport.kafka import following, topics
    from linewatch.transport.storage.store import EVIDENCE, FRAMES, Store
    from linewatch.transport.work import archive

    store = Store(settings)

    def fetch(key: str) -> bytes:
        try:
            return store.get(key)
        except BadMessageError as error:  # it has expired since
            raise UnreadableError("undecodable", str(error)) from error

    def locate(frame_id: str) -> Fetch | None:
        try:
            return partial(fetch, archive.find(store, frame_id, (EVIDENCE, FRAMES)).image.key)
        except BadMessageError:
            return None

    with following.reader(settings, topics.RESULTS, from_start=True) as client:
        for message in following.to_the_end(client):
            if result := parsed(message.value or b""):
                yield Offer(result, partial(locate, result.id))
            else:
                skipped[_NO_RESULT] += 1
