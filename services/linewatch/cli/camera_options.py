"""From the options of `inspect` to cameras, and to its console."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linewatch.errors import LinewatchError
from linewatch.transport.settings import Settings, addresses

if TYPE_CHECKING:
    from linewatch.capture.camera_file import Camera
    from linewatch.running import OpenConsole


def trigger_keys(kind: str | None, fps: float | None, region: str | None) -> dict[str, Any]:
    keys: dict[str, Any] = {"kind": kind or ("settle" if region else None), "fps": fps}
    if region:
        if not (sides := re.fullmatch(r"(\d+),(\d+),(\d+),(\d+)", region.replace(" ", ""))):
            raise LinewatchError("Write --region as X,Y,WIDTH,HEIGHT, in pixels.")
        names = "x_px", "y_px", "width_px", "height_px"
        keys["region"] = dict(zip(names, sides.groups(), strict=True))
    return {key: value for key, value in keys.items() if value is not None}


def named_cameras(
    sources: list[str], station: str, name: str, trigger: dict[str, Any]
) -> "tuple[Camera, ...]":
    """Several are named by their number."""
    from linewatch.capture.addresses import kind_of
    from linewatch.capture.camera_file import cameras_of
    from linewatch.capture.files import VIDEO_SUFFIXES

    for source in sources:
        if kind_of(source) == "video" and Path(source).suffix.lower() not in VIDEO_SUFFIXES:
            raise LinewatchError(
                f"{source} is neither a camera nor a video, so it takes no trigger and needs a run "
                "of its own. To watch a folder, write watch:FOLDER."
            )
    names = [f"{name}-{n + 1}" for n in range(len(sources))] if len(sources) > 1 else [name]
    cameras = [
        {"name": own, "source": source, "station": station, "trigger": trigger}
        for own, source in zip(names, sources, strict=True)
    ]
    return cameras_of({"cameras": cameras}, "The command")


def declared_cameras(file: Path) -> "tuple[Camera, ...]":
    """A station file is relative to the cameras file."""
    from linewatch import stations
    from linewatch.capture.camera_file import load_cameras

    if not (cameras := load_cameras(file)):
        raise LinewatchError(f"{file} lists no cameras.")
    return tuple(
        each
        if each.station in stations.names()
        else each.model_copy(update={"station": str(file.parent / each.station)})
        for each in cameras
    )


def console_in(out: Path, settings: Settings) -> "OpenConsole":
    from linewatch.console.access import Access
    from linewatch.console.embedded import EmbeddedConsole
    from linewatch.console.history.retention import Retention

    host, port = addresses(settings.console_listen)[0]
    files = settings.console_cert_file, settings.console_key_file
    access = Access(host, port, settings.console_password, *files)
    limits = Retention(max_mb=settings.console_max_mb)
    return lambda cameras, stations: EmbeddedConsole(out, access, cameras, stations, limits)
