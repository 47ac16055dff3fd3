"""From a station's name or file to its validated settings and its models."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from linewatch import stations
from linewatch.bounded import read_bounded
from linewatch.errors import LinewatchError, suggestion
from linewatch.station.section import validated
from linewatch.station.settings import Settings
from linewatch.station.yaml_file import read_mapping

MAX_MODEL_BYTES = 2**30


@dataclass(frozen=True)
class Station:
    settings: Settings
    detector: bytes = field(repr=False)
    tracer: bytes | None = field(repr=False)

    @cached_property
    def model(self) -> str:
        """A digest of the models."""
        return hashlib.sha256(self.detector + (self.tracer or b"")).hexdigest()[:12]

    @cached_property
    def version(self) -> str:
        """A digest of everything that can change a verdict."""
        keys = self.settings.model_dump_json(exclude={"detect": {"model", "tracer"}})
        return hashlib.sha256((keys + self.model).encode()).hexdigest()[:12]


def station_file(name_or_path: str | Path) -> Path:
    """The file of a shipped station's name, of a folder with `station.yaml`, or the path itself."""
    if name_or_path in stations.names():
        return stations.FOLDER / name_or_path / stations.FILE_NAME
    path = Path(name_or_path)
    if os.path.isdir(path):  # noqa: PTH112  Path's own raises if the name is too long.
        return path / stations.FILE_NAME
    if not os.path.exists(path):  # noqa: PTH110
        name = str(name_or_path)[:1000]
        hint = suggestion(name, stations.names())
        raise LinewatchError(f"'{name}' is neither a file nor a shipped station. {hint}")
    return path


def load_station(name_or_path: str | Path, mm_per_px: float | None = None) -> Station:
    """Read and validate a station. `mm_per_px` replaces the file's calibration.

    >>> load_station("rods").settings.detect.classes
    ('rod',)
    """
    path = station_file(name_or_path)
    return station_of(read_mapping(path), path, mm_per_px)


def station_of(keys: dict[str, Any], path: Path, mm_per_px: float | None = None) -> Station:
    """The station that a file at `path` with these keys is."""
    if mm_per_px is not None and isinstance(measure := keys.get("measure") or {}, dict):
        keys = {**keys, "measure": {**measure, "mm_per_px": mm_per_px, "calibration": None}}
    settings = settings_of(keys, path)
    tracer = settings.detect.tracer
    return Station(
        settings,
        _model(path, "model", settings.detect.model),
        _model(path, "tracer", tracer) if tracer else None,
    )


def settings_of(keys: dict[str, Any], path: Path) -> Settings:
    return validated(Settings, keys, f"{path} is not a valid station")


def _model(station: Path, key: str, relative: str) -> bytes:
    path = station.parent / relative
    try:
        return read_bounded(path, MAX_MODEL_BYTES)
    except OSError as error:
        message = f"{station}: detect.{key}: cannot read {path!s:.1000}: {error.strerror}."
        raise LinewatchError(message) from error
