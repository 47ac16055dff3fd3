"""Runs cameras until they end, the time is up, or Ctrl-C."""

import math
import signal
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue

from linewatch.allocation import share_freed_memory
from linewatch.boxes import Pixels
from linewatch.capture.camera_file import Camera
from linewatch.capture.feed import FIRST_PICTURE_S
from linewatch.capture.outbox import Taken
from linewatch.capture.rig import Rig
from linewatch.capture.state import State
from linewatch.errors import LinewatchError
from linewatch.live.waiting import Waiting
from linewatch.published import camera_event_json
from linewatch.records import CameraEvent
from linewatch.report.run_folder import Entry
from linewatch.running import OpenConsole, Run
from linewatch.wording import counted

_WORKERS = 3
_WAKE_EVERY_S = 0.1


@dataclass(frozen=True)
class Watch:
    """Cameras that were `declared` in a file are waited for, and keep a switch of station."""

    cameras: Sequence[Camera]
    declared: bool
    state_dir: Path
    mm_per_px: float | None = None
    seconds: float | None = None


def watch(job: Watch, out: Path, *, overwrite: bool, console: OpenConsole | None = None) -> bool:
    """Whether every frame passed, and no camera had a fault."""
    if signalled := [each.name for each in job.cameras if each.trigger.kind == "signal"]:
        raise LinewatchError(
            f"Camera {signalled[0]!r} waits for signals, which only `serve capture` takes."
        )
    share_freed_memory()
    waiting = Waiting(dict.fromkeys(camera.station for camera in job.cameras), job.mm_per_px)
    remembers = (job.declared and console) or any(each.kind == "folder" for each in job.cameras)
    with ExitStack() as parts:
        state = parts.enter_context(
            closing(State(job.state_dir / "inspect" if remembers else None))
        )
        state.forget("sequence", "faults", "lost", *(() if job.declared else ["station"]))
        rig = Rig(job.cameras, state, waiting)
        for feed in rig.feeds.values():
            waiting.inspector(feed.outbox.station)
        onlooker = parts.enter_context(console(rig, waiting.given)) if console else None
        run = Run(out, onlooker, overwrite=overwrite)
        is_live = any(camera.kind != "video" for camera in job.cameras)
        with run.folder, _stop_requests(is_live) as stops:
            if is_live:
                run.terminal.print(
                    f"Watching {counted(len(rig.feeds), 'camera')}. Ctrl-C ends the run."
                )
            _inspect(job, rig, waiting, run, stops)
        dropped = sum(camera.dropped for camera in rig.states())
        ended = not stops and not job.seconds
        unheard = [f for f in rig.feeds.values() if not f.heard and f.camera.kind != "video"]
        if unheard and (not job.declared or len(unheard) == len(rig.feeds)):
            reason = unheard[0].trouble or "no answer yet"
            raise LinewatchError(f"No picture came from {unheard[0].camera.address}: {reason}.")
        run.sum_up(f"Dropped {counted(dropped, 'frame')}." if dropped else "", linger=ended)
        if not run.folder.verdicts and not is_live:
            raise LinewatchError("The trigger took no frame. Check its region and min_share.")
    return run.all_passed


def _inspect(job: Watch, rig: Rig, waiting: Waiting, run: Run, stops: list[int]) -> None:
    """This thread hands frames out. Another writes them down, in the order of their arrival."""
    pending: SimpleQueue[tuple[Taken, Future[tuple[Entry, Pixels | None]]] | CameraEvent | None] = (
        SimpleQueue()
    )

    def examine(taken: Taken) -> tuple[Entry, Pixels | None]:
        inspector = waiting.inspector(taken.station)
        return run.prepare(inspector.station, *inspector.examine((taken.frame, taken.content)))

    def write() -> None:
        for item in iter(pending.get, None):
            if isinstance(item, CameraEvent):
                _tell(run, item)
            else:
                run.add(*item[1].result())
                waiting.release(item[0])

    def hand_out() -> None:
        with suppress(Empty):
            item = waiting.arrivals.get(timeout=_WAKE_EVERY_S)
            pending.put((item, pool.submit(examine, item)) if isinstance(item, Taken) else item)

    with ThreadPoolExecutor(_WORKERS + 1) as pool:
        writer, began_s = pool.submit(write), time.monotonic()
        rig.start()
        try:
            while not (stops or writer.done() or _is_over(job, rig, time.monotonic() - began_s)):
                hand_out()
                waiting.keep_only(feed.outbox.station for feed in rig.feeds.values())
        finally:
            rig.stop()
            while not waiting.arrivals.empty():
                hand_out()
            pending.put(None)
        writer.result()


def _is_over(job: Watch, rig: Rig, elapsed_s: float) -> bool:
    """An address on the command line that never answers is more likely mistyped than down."""
    feeds = rig.feeds.values()
    unheard = any(feed.trouble and not feed.heard for feed in feeds)
    return (
        elapsed_s > (job.seconds or math.inf)
        or all(feed.ended.is_set() for feed in feeds)
        or (unheard and not job.declared and elapsed_s > FIRST_PICTURE_S)
    )


def _tell(run: Run, event: CameraEvent) -> None:
    run.folder.add_camera_event(event, line := camera_event_json(event))
    if run.onlooker:
        run.onlooker.add_event(line)
    heading, colour = ("recovered", "green") if event.recovered_at else ("camera", "yellow")
    run.say(heading, colour, f"{event.camera}: {event.message}")


@contextmanager
def _stop_requests(wanted: bool) -> Iterator[list[int]]:
    """Ctrl-C is how a live run ends. A second one does not wait for the frames in hand."""
    stops: list[int] = []

    def request(number: int, _: object) -> None:
        stops.append(number)
        signal.signal(number, signal.SIG_DFL)

    before = {n: signal.signal(n, request) for n in (signal.SIGINT, signal.SIGTERM) if wanted}
    try:
        yield stops
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
