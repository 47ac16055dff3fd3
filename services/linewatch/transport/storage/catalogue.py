"""Published stations. A version never changes; a name points at one version at a time."""

import hashlib
import json
import time
from dataclasses import fields
from functools import lru_cache
from typing import Any

from linewatch.errors import suggestion
from linewatch.records import digest
from linewatch.station import Station
from linewatch.station.settings import Settings as StationSettings
from linewatch.transport.failures import MissingError
from linewatch.transport.storage.store import Store

# A running capture service takes up a newly published version within this time.
FRESH_S = 2


def model_name(onnx: bytes) -> str:
    """A model's name in the store, in Triton and in KServe. Equal files share it."""
    return f"linewatch-{hashlib.sha256(onnx).hexdigest()[:24]}"


def models_of(station: Station) -> dict[str, bytes]:
    """The ONNX files, by the station's field."""
    values = {each.name: getattr(station, each.name) for each in fields(station)}
    return {role: value for role, value in values.items() if isinstance(value, bytes)}


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pointers: dict[str, tuple[float, str]] = {}
        self.version = lru_cache(maxsize=32)(self._load)

    def publish(self, station: Station) -> None:
        """The name moves last, so that no service sees half a station."""
        models = models_of(station)
        for onnx in models.values():
            self._store.put(f"models/{model_name(onnx)}", onnx)
        record = {
            # With no key that it does not use, the release before can read it during an upgrade.
            "settings": station.settings.model_dump(mode="json", exclude_defaults=True),
            "models": {role: model_name(onnx) for role, onnx in models.items()},
        }
        self._write(f"stations/{station.version}", record)
        name = station.settings.name
        self._write(f"names/{digest(name)}", {"name": name, "version": station.version})
        self._pointers.pop(name, None)

    def current(self, name: str) -> Station:
        read_at, version = self._pointers.get(name, (-float("inf"), ""))
        if time.monotonic() - read_at > FRESH_S:
            try:
                version = self._read(f"names/{digest(name)}")["version"]
            except MissingError:
                known = self.names()
                hint = suggestion(name, known) if known else "Run `linewatch publish`."
                raise MissingError(f"No station {name[:110]!r} is published. {hint}") from None
            self._pointers[name] = time.monotonic(), version
        return self.version(version)

    def names(self) -> dict[str, str]:
        """Each name's version."""
        pointers = map(self._read, self._store.keys("names"))
        return dict(sorted((pointer["name"], pointer["version"]) for pointer in pointers))

    def model_names(self) -> list[str]:
        return [key.removeprefix("models/") for key in self._store.keys("models")]

    def model(self, name: str) -> bytes:
        return self._store.get(f"models/{name}")

    def _load(self, version: str) -> Station:
        try:
            record = self._read(f"stations/{version}")
        except MissingError:
            raise MissingError(f"No station of version {version} is published.") from None
        parts: dict[str, Any] = dict.fromkeys(each.name for each in fields(Station))
        parts |= {role: self.model(name) for role, name in record["models"].items()}
        parts["settings"] = StationSettings.model_validate(record["settings"])
        station = Station(**parts)
        # A later release may know more keys, and would work out another version, and other ids.
        vars(station)["version"] = version
        return station

    def _write(self, key: str, record: dict[str, Any]) -> None:
        self._store.put(key, json.dumps({"format_version": 1} | record).encode())

    def _read(self, key: str) -> Any:
        return json.loads(self._store.get(key))
