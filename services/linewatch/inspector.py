"""The stages in a row, in one process."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from linewatch.boxes import Pixels
from linewatch.capture.decoding import Picture, pixels_of
from linewatch.capture.files import Shot
from linewatch.compiling import Compiling
from linewatch.detect.finders import finder_for
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.judges import judge_for
from linewatch.preprocess import prepare
from linewatch.records import Frame, Inspection
from linewatch.station import Station, load_station
from linewatch.wording import source_name

Outcome = TypeVar("Outcome")


class Inspector:
    """Inspects pictures by one station: a shipped one's name, or a station file.

    Threads may share an inspector. `streams` is how many frames it runs through the detector at
    once. More than 1 raises `inspect_all`'s throughput, but each frame takes longer, and each
    stream costs memory.

    >>> from linewatch import demo_frames
    >>> inspection = Inspector("hulls", mm_per_px=1.25).inspect(demo_frames("hulls")[1])
    >>> inspection.verdict, inspection.alarms[0].kind
    ('fail', 'oversize')
    """

    def __init__(
        self,
        station: str | Path | Station | Compiling,
        *,
        mm_per_px: float | None = None,
        streams: int = 1,
    ) -> None:
        if isinstance(station, str | os.PathLike):
            station = load_station(station, mm_per_px)
        elif mm_per_px is not None:
            raise LinewatchError("A loaded station keeps its scale. Give its name or file instead.")
        compiling = Compiling(station, streams) if isinstance(station, Station) else station
        self.station = compiling.station
        self.finder = finder_for(self.station.settings.detect, *compiling.backends())
        self._judge = judge_for(self.station)
        self._workers = compiling.streams + 2

    def inspect(self, picture: Picture) -> Inspection:
        """Judge a file, a file's bytes, or a grey or RGB array. A bad one is `unreadable`."""
        source = source_name(picture) if isinstance(picture, str | os.PathLike) else "memory"
        return self.examine((Frame(source), picture))[0]

    def inspect_all(
        self, shots: Iterable[Shot], finish: Callable[[Inspection, Pixels | None], Outcome]
    ) -> Iterator[Outcome]:
        """What `finish` makes of each inspection and its picture, in the order of `shots`.

        A few frames are in hand at a time, so that decoding and drawing overlap with detection.
        """
        pending: deque[Future[Outcome]] = deque()
        with ThreadPoolExecutor(self._workers) as pool:
            for shot in shots:
                pending.append(pool.submit(lambda s: finish(*self.examine(s)), shot))
                if len(pending) > 2 * self._workers:  # so that one slow frame idles no worker
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def examine(self, shot: Shot) -> tuple[Inspection, Pixels | None]:
        """One frame's inspection, and its picture if it has one."""
        (frame, picture), settings, image = shot, self.station.settings, None
        if isinstance(picture, UnreadableError):
            return Inspection.unreadable(frame, picture, self.station), None
        try:
            image = pixels_of(picture, settings.capture)
            objects = self.finder.find(prepare(image, settings.preprocess))
        except UnreadableError as error:
            return Inspection.unreadable(frame, error, self.station), image
        return self._judge(frame, objects, self.station), image
