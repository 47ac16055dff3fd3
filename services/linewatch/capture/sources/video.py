"""A video file in place of a camera. It plays once, as fast as its frames are taken."""

import time
from collections.abc import Generator
from pathlib import Path
from threading import Event

from linewatch.capture.camera_file import Camera
from linewatch.capture.files import video_frames
from linewatch.capture.grab import Grab, holding


def grabs(camera: Camera, wanted: Event) -> Generator[Grab | None]:
    """Under a `signal` trigger, each call gets the next frame."""
    for index, (picture, at_s) in enumerate(video_frames(Path(camera.source))):
        while camera.trigger.kind == "signal" and not wanted.wait(0.2):
            yield None
        yield Grab(holding(picture), time.monotonic(), waits=True, video_frame=index, video_s=at_s)
