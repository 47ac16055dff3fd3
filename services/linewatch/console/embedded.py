"""The console of `linewatch inspect --console`: the same pages, with no servers."""

import logging
import os
import signal
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from linewatch.boxes import Pixels
from linewatch.capture.cameras import Cameras, CameraState
from linewatch.capture.files import OUTPUT_MARK
from linewatch.console.access import Access
from linewatch.console.history.database import Database, now_ms
from linewatch.console.history.keeping import History
from linewatch.console.history.retention import Retention
from linewatch.console.line import ORIGINAL
from linewatch.console.messages import MAX_TOLD_APART
from linewatch.console.server import serving
from linewatch.console.state import Console
from linewatch.errors import LinewatchError
from linewatch.pixels import png
from linewatch.records import Inspection, digest
from linewatch.report import pictures
from linewatch.station import Station, load_station
from linewatch.teaching import write_station

INCIDENTS = "incidents.jsonl"
log = logging.getLogger(__name__)


class LocalLine:
    def __init__(
        self, database: Database, cameras: Cameras | None, stations: Iterable[Station]
    ) -> None:
        self._database, self._cameras = database, cameras
        self._given = {station.settings.name: station for station in stations}
        self._folder = database.file.with_name("stations")
        self._taught = {
            load_station(file).settings.name: file for file in self._folder.glob("*/station.yaml")
        }
        self.trouble = ""
        self.latest: tuple[str, Pixels | None] = "", None

    def troubles(self) -> Sequence[str]:
        return [self.trouble] * bool(self.trouble)

    def cameras(self) -> Sequence[CameraState]:
        return self._cameras.states() if self._cameras else []

    def picture(self, camera: str, max_side_px: int) -> bytes | None:
        return self._cameras.picture(camera, max_side_px) if self._cameras else None

    def stations(self) -> Sequence[str]:
        return sorted(
            {*(self._cameras.stations() if self._cameras else self._given), *self._taught}
        )

    def switch(self, camera: str, station: str) -> None:
        if not self._cameras:
            raise LinewatchError("These frames come from files, which keep their station.")
        self._cameras.switch(camera, str(self._taught.get(station, station)))

    def station(self, name: str) -> Station:
        return self._given.get(name) or load_station(self._taught.get(name, name))

    def save(self, station: Station) -> None:
        name = station.settings.name
        self._taught[name] = write_station(station, self._folder / digest(name), overwrite=True)

    def file(self, frame_id: str, name: str) -> bytes | None:
        with self._database.reading() as db:
            query = "SELECT data FROM pictures WHERE frame_id = ? AND name = ?"
            row = db.execute(query, [frame_id, name]).fetchone()
        if row:
            return bytes(row[0])
        latest_id, image = self.latest  # for the live page, when frames come from files
        return (
            png(image) if (frame_id, name) == (latest_id, ORIGINAL) and image is not None else None
        )


class EmbeddedConsole:
    """It keeps its history in `out/console`, and adds its events to `out/incidents.jsonl`."""

    def __init__(
        self,
        out: Path,
        access: Access,
        cameras: Cameras | None = None,
        stations: Iterable[Station] = (),
        limits: Retention = Retention(),  # noqa: B008  It is frozen.
    ) -> None:
        self._out, self._stopping = out.absolute(), threading.Event()
        with ExitStack() as parts:
            database = parts.enter_context(closing(Database(self._out / "console")))
            database.file.with_name(OUTPUT_MARK).touch()
            self._line = LocalLine(database, cameras, stations)
            self.console = Console.of(History(database, limits), self._line)
            self.url = parts.enter_context(serving(self.console, access))
            self._parts = parts.pop_all()
        self._chores = threading.Thread(target=self._keep_house, daemon=True)
        self._publishing = threading.Lock()
        self._chores.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._parts:
            self._stopping.set()
            self._chores.join()
            self._finish()

    def add(self, inspection: Inspection, result: bytes, image: Pixels | None) -> None:
        """From any thread. A console that cannot write says so, and the inspection goes on."""

        def files() -> dict[str, bytes]:
            if image is None:
                return {}
            drawn = {f"{inspection.station_version}.jpg": pictures.overview(image, inspection)}
            for alarm in inspection.alarms[:MAX_TOLD_APART]:
                if close_up := pictures.evidence(image, inspection, alarm):
                    drawn[f"{alarm.id}.jpg"] = close_up
            return {ORIGINAL: png(image), **drawn}

        self._line.latest = inspection.frame.id, image
        try:
            for fresh in self.console.history.take([result], pictures=files):
                self.console.lessons.observe(fresh, lambda: image)
        except sqlite3.OperationalError as error:
            self._fail(error)

    def add_event(self, event: bytes) -> None:
        try:
            self.console.history.take(alarms=[event])
        except sqlite3.OperationalError as error:
            self._fail(error)

    def linger(self) -> None:
        """The input has ended. Serve until Ctrl-C or SIGTERM."""
        self._finish()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            self._stopping.wait()

    def _fail(self, error: Exception) -> None:
        if not self._line.trouble:
            log.error("The console cannot write its history: %s", error)
        self._line.trouble = (
            f"The history could not be written, so incidents may be missing: {error}"
        )

    def _finish(self) -> None:
        self.console.history.close_all()
        self._publish()

    def _keep_house(self) -> None:
        began_ms, history = now_ms(), self.console.history
        while not self._stopping.wait(0.5):
            try:
                history.close_silent(began_ms)
                self._publish()
                while history.forget_some() and not self._stopping.wait(0.02):
                    pass
            except (sqlite3.OperationalError, OSError) as error:
                self._fail(error)

    def _publish(self) -> None:
        with self._publishing, (self._out / INCIDENTS).open("ab", buffering=0) as file:

            def write(_: str, events: Sequence[bytes]) -> None:
                file.write(b"".join(event + b"\n" for event in events))
                os.fsync(file.fileno())

            while self.console.history.publish(write):
                pass
