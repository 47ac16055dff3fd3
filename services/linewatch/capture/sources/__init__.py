"""Where a camera's pictures come from. Each kind of source is a generator of `Grab`s.

It raises when its connection fails, and returns only at the end of a recording. A source that
may rightly have nothing to send yields None now and then, to say that it is still there.
"""

from collections.abc import Generator
from importlib.util import find_spec
from pathlib import Path
from threading import Event

from linewatch.capture.camera_file import Camera
from linewatch.capture.grab import Grab
from linewatch.capture.sources import folder, genicam, usb, video
from linewatch.capture.state import State
from linewatch.errors import LinewatchError

Grabs = Generator[Grab | None]


def check(camera: Camera) -> None:
    """Refuse what no retry would mend."""
    camera.password()
    if camera.kind == "genicam" and not find_spec("harvesters"):
        raise LinewatchError("GenICam cameras need: pip install 'linewatch[cameras]'")
    needed = [camera.ca_file, camera.genicam.producer, camera.kind == "video" and camera.source]
    for path in needed:
        if isinstance(path, str) and not Path(path).is_file():
            raise LinewatchError(f"Camera {camera.name!r}: there is no file {path}.")


def connect(camera: Camera, state: State, wanted: Event) -> Grabs:
    """`wanted` is set while a trigger waits for a picture."""
    match camera.kind:
        case "stream":
            from linewatch.capture.sources import network  # PyAV takes 0.1 s to import

            return network.grabs(camera)
        case "usb":
            return usb.grabs(camera)
        case "genicam":
            return genicam.grabs(camera, wanted)
        case "folder":
            return folder.grabs(camera, state)
        case "video":
            return video.grabs(camera, wanted)
