"""GenICam cameras. Each has a process of its own, which is ended if it does not answer.

A vendor's driver may hang or crash, and harvesters closes every camera of its process whenever it
looks for one that has gone.
"""

import multiprocessing
import time
from collections.abc import Generator
from threading import Event

from linewatch.capture.camera_file import Camera
from linewatch.capture.grab import Arrivals, CameraError, Grab, holding
from linewatch.capture.sources.genicam_driver import Fetched, drive
from linewatch.errors import UnreadableError

_START_S = 30
_BETWEEN_STARTS_S = 1
# Under a `signal` trigger, the camera is fired this often anyway, for the live view and its health.
_PREVIEW_S = 0.5


def grabs(camera: Camera, wanted: Event) -> Generator[Grab | None]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=drive, args=(camera, theirs), daemon=True)
    process.start()
    theirs.close()

    def answer(timeout_s: float) -> Fetched:
        if not ours.poll(timeout_s):
            raise CameraError(f"its driver gave no answer within {timeout_s:g} s")
        if isinstance(reply := ours.recv(), Fetched):
            return reply
        raise CameraError(reply, _BETWEEN_STARTS_S)

    try:
        answer(_START_S)
        arrivals = Arrivals(time.monotonic())
        while True:
            if camera.trigger.kind == "signal":
                wanted.wait(min(_PREVIEW_S, camera.timeout_s / 2))
            asked_s = time.monotonic()
            ours.send(None)
            fetched = answer(camera.timeout_s + 1)
            if fetched.incomplete:
                yield Grab(holding(UnreadableError("no picture", "it arrived torn")), asked_s)
                continue
            if fetched.content is None:
                yield None
                continue
            fired = camera.trigger.kind == "signal"
            not_before_s = asked_s if fired else arrivals.not_before_s(fetched.waited_s)
            yield Grab(holding(fetched.content), not_before_s, lost=fetched.lost)
    except (EOFError, OSError):
        raise CameraError("its driver crashed", _BETWEEN_STARTS_S) from None
    finally:
        ours.close()  # the driver then releases the camera
        process.join(1)
        process.kill()
        process.join()
