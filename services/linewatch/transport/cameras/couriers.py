"""Empty the spool, oldest first. An outage is waited out, and what is unsent at a stop stays."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from google.protobuf.message import DecodeError

from linewatch.capture.outbox import Outbox
from linewatch.errors import LinewatchError
from linewatch.transport.cameras.spool import Lane
from linewatch.transport.cameras.spooling import Spool
from linewatch.transport.failures import (
    BadMessageError,
    ConflictError,
    MissingError,
    OutageError,
    patiently,
)
from linewatch.transport.v1 import inspection_pb2 as pb

_WAKE_EVERY_S = 0.5
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destination:
    """This process's own intake, or another capture service."""

    submit: Callable[[pb.Submission], object]
    report: Callable[[str], None]
    stations: Callable[[], list[str]]


def carry_events(spool: Spool, to: Destination, stopping: threading.Event) -> None:
    def report(line: bytes) -> None:
        try:
            to.report(line.decode(errors="replace"))
        except BadMessageError as error:
            log.error("A camera's alarm in the spool is damaged: %s", error)
        except OutageError:
            raise
        except LinewatchError as error:
            raise OutageError("capture", error) from error

    while not stopping.is_set():
        if lines := spool.events.oldest(1, 0 if spool.unsaved_events else _WAKE_EVERY_S):
            patiently(partial(report, lines[0]), stopping.is_set)
            spool.events.remove(1)
        elif spool.unsaved_events:
            patiently(partial(report, spool.unsaved_events[0]), stopping.is_set)
            spool.unsaved_events.popleft()


@dataclass(frozen=True)
class FrameCourier:
    """`outbox` is None for the lane of a camera that is no longer ours."""

    lane: Lane
    outbox: Outbox | None
    to: Destination
    stopping: threading.Event

    def run(self, workers: int) -> None:
        with ThreadPoolExecutor(workers) as pool:
            while not self.stopping.is_set():
                self.lane.remove(
                    len(list(pool.map(self._carry, self.lane.oldest(workers, _WAKE_EVERY_S))))
                )

    def _carry(self, data: bytes) -> None:
        try:
            frame = pb.Submission.FromString(data)
            if not frame.idempotency_key:
                raise DecodeError
            patiently(partial(self._submit, frame), self.stopping.is_set)
        except (DecodeError, BadMessageError) as error:
            reason = str(error) if isinstance(error, BadMessageError) else "its file was damaged"
            log.error("Dropped a frame from the spool: %s", reason)
            if self.outbox:
                self.outbox.drop(1, f"a frame in the spool was lost: {reason}")

    def _submit(self, frame: pb.Submission) -> None:
        try:
            self.to.submit(frame)
        except ConflictError:  # a trigger that was repeated across a crash: its first frame stands
            return
        except OutageError:
            raise
        except LinewatchError as error:
            if isinstance(error, BadMessageError) and not isinstance(error, MissingError):
                if not frame.image:
                    raise
                frame.image, frame.unreadable.cause = b"", "too large"
                frame.unreadable.detail = str(error)
            elif self.outbox:  # the frame waits for its station to be published, or to be switched
                self.outbox.faults.begin("refused", f"its frames wait in the spool. {error}")
                frame.station = self.outbox.station
            raise OutageError("capture", error) from error
        if self.outbox:
            self.outbox.faults.end("refused")
