"""The process that talks to one GenICam camera, through harvesters and the vendor's producer."""

import logging
import os
import re
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from linewatch.boxes import Pixels
from linewatch.capture.camera_file import Camera
from linewatch.capture.decoding import eight_bit
from linewatch.capture.grab import CameraError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_BUFFERS = 16
_IDLE_S = 0.2
# OpenCV's two-letter names go by the second row. These, like GenICam's, go by the first.
_CONVERSIONS = {
    "BayerRG": cv2.COLOR_BayerRGGB2RGB,
    "BayerGR": cv2.COLOR_BayerGRBG2RGB,
    "BayerGB": cv2.COLOR_BayerGBRG2RGB,
    "BayerBG": cv2.COLOR_BayerBGGR2RGB,
    "BGR": cv2.COLOR_BGR2RGB,
    "BGRa": cv2.COLOR_BGRA2RGB,
    "RGBa": cv2.COLOR_RGBA2RGB,
}


@dataclass(frozen=True)
class Fetched:
    content: Pixels | None = None
    waited_s: float = 0
    lost: int = 0
    incomplete: bool = False


def drive(camera: Camera, pipe: "Connection") -> None:
    """Answers each request with a `Fetched`, or at last with the reason why it cannot."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # our parent ends us
    from harvesters.core import Harvester

    logging.disable()
    with Harvester() as harvester, suppress(EOFError, ConnectionError):
        try:
            acquirer = harvester.create(_find(harvester, camera))
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # harvesters has set its own handler
            configure(acquirer.remote_device.node_map, camera)
            acquirer.num_buffers = max(_BUFFERS, acquirer.min_num_buffers)
            acquirer.timeout_period_on_update_event_data_call = 50  # ms
            acquirer.start()
            pipe.send(Fetched())
            fetches = fetching(acquirer, camera)
            while pipe.recv() is None:
                pipe.send(next(fetches))
        except Exception as error:  # noqa: BLE001  Producers raise what they like.
            pipe.send(str(error).strip() or type(error).__name__)


def _find(harvester: Any, camera: Camera) -> Any:
    folders = filter(None, os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep))
    installed = [str(file) for folder in folders for file in sorted(Path(folder).glob("*.cti"))]
    if not (producers := [camera.genicam.producer] if camera.genicam.producer else installed):
        raise CameraError("there is no producer. Set genicam.producer or GENICAM_GENTL64_PATH")
    for producer in producers:
        harvester.add_file(producer)
    harvester.update()
    known = [(info, info.property_dict) for info in harvester.device_info_list]
    for info, names in known:
        if camera.device in (names["serial_number"], names["user_defined_name"], names["id_"]):
            return info
    serials = ", ".join(str(names["serial_number"]) for _, names in known) or "none"
    raise CameraError(f"no camera has this serial number or name. Those found: {serials}")


def configure(nodes: Any, camera: Camera) -> None:
    """Features have the names of the Standard Features Naming Convention."""
    settings = camera.genicam
    source = {"hardware": settings.trigger_line, "signal": "Software"}.get(camera.trigger.kind)
    # Each is a name, a value, and whether a camera may lack the feature.
    wanted: list[tuple[str, object, bool]] = [("AcquisitionMode", "Continuous", True)]
    if settings.pixel_format:
        wanted.append(("PixelFormat", settings.pixel_format, False))
    if settings.exposure_us is not None:
        wanted += [("ExposureAuto", "Off", True), ("ExposureTime", settings.exposure_us, False)]
    if settings.gain_db is not None:
        wanted += [("GainAuto", "Off", True), ("Gain", settings.gain_db, False)]
    wanted += [("TriggerSelector", "FrameStart", True), ("TriggerMode", "Off", True)]
    if source:
        wanted += [("TriggerSource", source, False), ("TriggerMode", "On", False)]
    wanted += [(name, value, False) for name, value in settings.features.items()]
    for name, value, optional in wanted:
        if not hasattr(nodes, name):
            if optional:
                continue
            raise CameraError(f"it has no feature {name}")
        node = getattr(nodes, name)
        try:
            if node.value != value:  # a feature with one value may be read-only
                node.value = value
        except Exception as error:
            offered = ", ".join(getattr(node, "symbolics", ()))
            hint = f"It offers {offered}" if offered else str(error).partition(" : ")[0]
            raise CameraError(f"{name} cannot be {value}. {hint}") from error


def fetching(acquirer: Any, camera: Camera) -> Iterator[Fetched]:
    nodes, kind, last_id = acquirer.remote_device.node_map, camera.trigger.kind, None
    while True:
        if kind == "signal":
            nodes.TriggerSoftware.execute()
        began_s = time.monotonic()
        buffer = acquirer.try_fetch(timeout=_IDLE_S if kind == "hardware" else camera.timeout_s)
        waited_s = time.monotonic() - began_s
        if buffer is not None:
            with buffer:
                part, number = buffer.payload.components[0], buffer.module.frame_id
                pixels = pixels_from(part.data, part.data_format, part.height, part.width)
            # Between a free-running camera's frames, a gap loses no part. The count may wrap.
            lost = max(number - last_id - 1, 0) if kind == "hardware" and last_id is not None else 0
            last_id = number
            yield Fetched(pixels, waited_s, lost)
        elif kind == "hardware" and waited_s < _IDLE_S:  # harvesters has discarded a torn buffer
            last_id = None if last_id is None else last_id + 1
            yield Fetched(incomplete=True)
        elif kind == "hardware":
            # Read past the cache, so that it fails if the camera is gone.
            nodes.TriggerMode.get_value(False, True)
            yield Fetched()
        elif kind == "signal" or waited_s >= camera.timeout_s:
            raise CameraError("it sent no whole picture")


def pixels_from(data: NDArray[Any], pixel_format: str, height: int, width: int) -> Pixels:
    """Grey or RGB, in 8 bits and in memory of our own. harvesters has unpacked `data`."""
    known = re.fullmatch(r"(Mono|Bayer[RGB]{2}|RGBa?|BGRa?)(\d+)(p|Packed)?", pixel_format)
    if not known:
        raise CameraError(f"{pixel_format} is not Mono, Bayer or RGB. Set genicam.pixel_format")
    layout, channels = known[1], len(known[1]) if known[1][:3] in {"RGB", "BGR"} else 1
    rows = data[: len(data) // height * height].reshape(height, -1)[:, : width * channels]
    shaped = rows.reshape(height, width, channels) if channels > 1 else rows
    pixels = eight_bit(np.array(shaped), int(known[2]))
    return (
        np.asarray(cv2.cvtColor(pixels, _CONVERSIONS[layout])) if layout in _CONVERSIONS else pixels
    )
