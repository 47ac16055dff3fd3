"""The line as the console sees it among services: capture by gRPC, and the store."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from linewatch.capture.cameras import Cameras, CameraState
from linewatch.console.line import NO_CONTACT
from linewatch.errors import LinewatchError
from linewatch.station import Station
from linewatch.transport.clients.camera_client import RemoteCameras
from linewatch.transport.clients.submitting import channel
from linewatch.transport.failures import BadMessageError, OutageError
from linewatch.transport.settings import Settings
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.storage.store import EVIDENCE, FRAMES, Store

_CALL_S = 3
log = logging.getLogger(__name__)


class RemoteLine:
    """Pages read what the `look_` methods last saw, and so wait for no other service."""

    def __init__(self, settings: Settings, store: Store, own: Cameras | None = None) -> None:
        """`own` are the cameras of a capture service in this process."""
        self._store, self._catalogue = store, Catalogue(store)
        addresses = filter(None, settings.captures.replace(" ", "").split(","))
        itself = {settings.listen, Settings.captures} if own else set()
        self.captures: dict[str, Cameras] = {
            address: RemoteCameras(channel(address, settings), settings.token, _CALL_S)
            for address in addresses
            if address not in itself
        }
        if own:
            self.captures[settings.listen] = own
        self._states: dict[str, list[CameraState]] = {address: [] for address in self.captures}
        self._stations: list[str] = []
        self._troubles = {"kafka": "Connecting to Kafka."}

    def report(self, what: str, trouble: str = "") -> None:
        """No `trouble` means that all is well with it."""
        if trouble.partition(":")[0] not in {"", self._troubles.get(what, "").partition(":")[0]}:
            log.warning("%s", trouble)
        self._troubles[what] = trouble

    def look_at_cameras(self, address: str) -> None:
        try:
            self._states[address] = self.captures[address].states()
            self.report(address)
        except LinewatchError as error:
            lost = [replace(state, faults=(NO_CONTACT,), fps=0) for state in self._states[address]]
            self._states[address] = lost
            reason = str(error).split(": ")[1 if isinstance(error, OutageError) else 0].lower()
            self.report(address, f"No contact with capture at {address} ({reason}).")

    def look_at_stations(self) -> None:
        try:
            self._stations = list(self._catalogue.names())
            self.report("store")
        except OutageError:
            self.report("store", "No contact with the store, so no new frames are inspected.")

    def troubles(self) -> Sequence[str]:
        return [trouble for trouble in list(self._troubles.values()) if trouble]

    def cameras(self) -> Sequence[CameraState]:
        return [state for states in self._states.values() for state in states]

    def picture(self, camera: str, max_side_px: int) -> bytes | None:
        return self._owner(camera).picture(camera, max_side_px)

    def stations(self) -> Sequence[str]:
        return self._stations

    def switch(self, camera: str, station: str) -> None:
        owner = self._owner(camera)
        owner.switch(camera, station)
        self.look_at_cameras(next(a for a, capture in self.captures.items() if capture is owner))

    def station(self, name: str) -> Station:
        return self._catalogue.current(name)

    def save(self, station: Station) -> None:
        self._catalogue.publish(station)
        self.look_at_stations()

    def file(self, frame_id: str, name: str) -> bytes | None:
        for folder in (EVIDENCE, FRAMES):
            with suppress(BadMessageError):
                return self._store.get(f"{folder}/{frame_id}/{name}")
        return None

    def _owner(self, camera: str) -> Cameras:
        for address, states in self._states.items():
            if any(state.name == camera and NO_CONTACT not in state.faults for state in states):
                return self.captures[address]
        raise LinewatchError(f"No capture service that answers has a camera named {camera}.")
