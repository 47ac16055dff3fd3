"""The cameras' outlet in one process: their frames wait in memory for an inspector."""

import threading
from collections import Counter
from collections.abc import Iterable
from queue import SimpleQueue

from linewatch import stations
from linewatch.capture.outbox import Taken
from linewatch.inspector import Inspector
from linewatch.records import CameraEvent
from linewatch.station import Station, load_station

# For each camera. More would only make verdicts later, if the machine cannot keep up.
FRAMES_IN_HAND = 8


class Waiting:
    """A station is named as for `inspect`, or by the name in a file that is already in use."""

    def __init__(self, given: Iterable[str], mm_per_px: float | None) -> None:
        self.arrivals: SimpleQueue[Taken | CameraEvent] = SimpleQueue()
        self._mm_per_px = mm_per_px
        self._in_hand: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._inspectors: dict[str, Inspector] = {}
        self._names: dict[str, str] = {}
        self.given: list[Station] = [self.inspector(station).station for station in given]

    def inspector(self, station: str) -> Inspector:
        return self._inspectors.get(station) or self._load(station)

    def keep_only(self, in_use: Iterable[str]) -> None:
        for station in set(self._inspectors.copy()) - set(in_use):
            del self._inspectors[station]

    def release(self, taken: Taken) -> None:
        taken.done()
        with self._lock:
            self._in_hand[taken.camera.name] -= 1

    def has_room(self, camera: str) -> bool:
        return self._in_hand[camera] < FRAMES_IN_HAND

    def take(self, taken: Taken) -> None:
        with self._lock:
            self._in_hand[taken.camera.name] += 1
        self.arrivals.put(taken)

    def tell(self, event: CameraEvent) -> None:
        self.arrivals.put(event)

    def stations(self) -> list[str]:
        return sorted({*stations.names(), *self._names.values()})

    def station_name(self, station: str) -> str:
        return self._names.get(station, station)

    def find_station(self, station: str) -> str:
        files = {name: file for file, name in self._names.copy().items()}
        found = files.get(station, station)
        self._load(found)  # anew, since it may have been taught again
        return found

    def _load(self, station: str) -> Inspector:
        inspector = self._inspectors[station] = Inspector(load_station(station, self._mm_per_px))
        self._names[station] = inspector.station.settings.name
        return inspector
