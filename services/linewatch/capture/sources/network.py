"""RTSP and HTTP. A stream is read without pause, so that no picture grows old in a buffer."""

import errno
import math
import ssl
import time
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import av
import certifi
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from linewatch.boxes import Pixels
from linewatch.capture.addresses import with_password
from linewatch.capture.camera_file import Camera
from linewatch.capture.decoding import MAX_PIXELS
from linewatch.capture.grab import Arrivals, CameraError, Grab

# Each with the time that we waited for it.
Packets = Iterator[tuple[Any, float]]

# Many cameras lock an account after a few wrong passwords in a row.
_AFTER_WRONG_LOGIN_S = 30
_BETWEEN_SNAPSHOTS_S = 0.1
# So long a stream may send packets that make no picture, as it does until its first key frame.
_KEY_FRAME_WITHIN_S = 30
_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets, and a smeared picture could pass
    "allowed_media_types": "video",
    "analyzeduration": "1",  # the default spends 5 s on guessing the rate
    "fpsprobesize": "0",
    "tls_verify": "1",
    "max_pixels": str(MAX_PIXELS),
}


class _Clock:
    """Turns a stream's timestamps into our time, by the picture that came quickest."""

    def __init__(self) -> None:
        self._offset_s, self._previous_s = math.inf, -math.inf

    def not_before_s(self, stamp_s: float, waited_s: float) -> float:
        """The time of the picture before, since a decoder may hold one back."""
        # While we wait for packets our buffers are empty, so any lag is the clocks' drift.
        drift_s = 0.02 * min(waited_s, 0.1)
        self._offset_s = min(self._offset_s + drift_s, time.monotonic() - stamp_s)
        earlier_s, self._previous_s = min(self._previous_s, stamp_s), stamp_s
        return earlier_s + self._offset_s

    def lag_s(self, stamp_s: float) -> float:
        return time.monotonic() - stamp_s - self._offset_s


def grabs(camera: Camera) -> Generator[Grab]:
    av.logging.set_level(None)  # FFmpeg's messages quote the URL
    authorities = camera.ca_file or ssl.get_default_verify_paths().cafile or certifi.where()
    options = _OPTIONS | {"ca_file": authorities}
    try:
        while True:
            url, asked_s = with_password(camera.source, camera.password()), time.monotonic()
            with av.open(url, options=options, timeout=camera.timeout_s) as container:
                if not container.streams.video:
                    raise CameraError("the stream has no video")
                stream = container.streams.video[0]
                stream.codec_context.thread_type = "SLICE"  # threads on frames would delay them
                packets = _packets(container, stream, camera.timeout_s)
                if container.format.name == "image2" or container.format.name.endswith("_pipe"):
                    yield from _undecoded(packets, asked_s)
                    time.sleep(_BETWEEN_SNAPSHOTS_S)
                    continue
                if url.startswith("http") and container.duration:
                    yield from _recorded(container, stream)
                    return
                if stream.codec_context.name == "mjpeg":
                    yield from _undecoded(packets, asked_s)
                else:
                    yield from _decoded(packets, camera.timeout_s)
                raise CameraError("the stream ended")
    # PyAV's own text holds the URL, so only the cause is passed on.
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        raise CameraError("the login was refused", _AFTER_WRONG_LOGIN_S) from None
    except av.ExitError:
        raise CameraError(f"no answer within {camera.timeout_s:g} s") from None
    except av.FFmpegError as error:
        is_tls = camera.address.startswith(("https", "rtsps")) and error.errno == errno.EIO
        hint = ". If its certificate is not from a known authority, set ca_file" * is_tls
        raise CameraError(f"{error.strerror}{hint}") from None


def _packets(container: InputContainer, stream: VideoStream, timeout_s: float) -> Packets:
    began_s = time.monotonic()
    for packet in container.demux(stream):
        if (waited_s := time.monotonic() - began_s) >= timeout_s:
            raise CameraError(f"no picture for {timeout_s:g} s")  # FFmpeg hands over an old one
        if packet.size:
            yield packet, waited_s
        began_s = time.monotonic()


def _undecoded(packets: Packets, asked_s: float) -> Iterator[Grab]:
    """Each packet is an image file, and is passed on as the camera made it."""
    arrivals = Arrivals(asked_s)
    for packet, waited_s in packets:
        yield Grab(partial(bytes, packet), arrivals.not_before_s(waited_s))


def _decoded(packets: Packets, timeout_s: float) -> Iterator[Grab]:
    clock, keyed, pictured_s = _Clock(), False, time.monotonic()
    for packet, waited_s in packets:
        if time.monotonic() - pictured_s > _KEY_FRAME_WITHIN_S:
            raise CameraError("the stream has no key frames")
        for frame in packet.decode() if (keyed := keyed or packet.is_keyframe) else ():
            if not isinstance(frame, av.VideoFrame) or frame.is_corrupt:
                continue
            pictured_s, not_before_s = time.monotonic(), -math.inf
            if frame.time is not None:
                not_before_s = clock.not_before_s(frame.time, waited_s)
                if clock.lag_s(frame.time) > timeout_s:
                    raise CameraError(f"its pictures are over {timeout_s:g} s old")
            yield Grab(partial(_pixels, frame), not_before_s, not frame.key_frame)


def _recorded(container: InputContainer, stream: VideoStream) -> Iterator[Grab]:
    for index, frame in enumerate(container.decode(stream)):
        pixels = partial(_pixels, frame)
        yield Grab(pixels, time.monotonic(), waits=True, video_frame=index, video_s=frame.time or 0)


def _pixels(frame: av.VideoFrame) -> Pixels:
    return np.asarray(frame.to_ndarray(format="rgb24", threads=1))
