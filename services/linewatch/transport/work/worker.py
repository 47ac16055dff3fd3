"""One message through one stage. It ends as the stage's output or as a dead letter."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from linewatch.errors import LinewatchError
from linewatch.records import Alarm, Inspection, Objects, digest
from linewatch.transport import metrics, stages
from linewatch.transport.failures import BadMessageError, MissingError, OutageError
from linewatch.transport.kafka import topics
from linewatch.transport.kafka.broker import Sender, headers_of
from linewatch.transport.parcel import Parcel, frame_of, is_frame_id
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.storage.store import Store
from linewatch.transport.telemetry import working_on
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.work import archive, outlet

MAX_DEATHS = 3
_MAX_TICKET_BYTES = 64 * 1024
_CAUSE = "dead letter"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker:
    stage: str
    store: Store
    catalogue: Catalogue
    sender: Sender
    backends: stages.Backends

    def handle(self, message: Any, deaths: int) -> None:
        """Returns when the output is acknowledged. After an `OutageError`, call it again."""
        headers = headers_of(message)
        with working_on(self.stage, headers.get("frame-id"), headers):
            try:
                if deaths >= MAX_DEATHS:
                    victim = f"{self.stage}, or a server that it calls,"
                    raise BadMessageError(f"The frame killed {victim} {deaths} times.")
                self._process(_parse(message.value))
            except OutageError:
                raise
            except LinewatchError as error:
                self._bury(message, str(error))
            except Exception as error:
                log.exception("The stage failed")
                self._bury(message, f"{self.stage} failed with {type(error).__name__}: {error}")

    def _process(self, work: pb.Work) -> None:
        parcel = Parcel(work, self.catalogue.version(work.ticket.station_version), self.store)
        outcome = stages.run(self.stage, parcel, self.backends)
        if isinstance(outcome, str):
            outlet.forward(self.sender, self.store, outcome, work)
        elif outcome.alarms:
            evidence = archive.draw_evidence(parcel, outcome)
            outlet.announce(self.sender, work.ticket, outcome, evidence)
            archive.preserve(self.store, work.ticket, work.image.data)
        else:
            outlet.announce(self.sender, work.ticket, outcome, [])

    def _bury(self, message: Any, reason: str) -> None:
        ticket = self._ticket(message)
        letter = pb.DeadLetter(
            reason=reason[:1000].encode(errors="replace").decode(),
            topic=message.topic,
            partition=message.partition,
            offset=message.offset,
            ticket=ticket,
            body=(message.value or b"")[: 64 * 1024],
        )
        key, headers = (ticket.frame_id, outlet.headers(ticket)) if ticket else ("", {})
        headers["reason"] = letter.reason
        self.sender.send(topics.DEAD_LETTERS, key, [letter.SerializeToString()], headers)
        if ticket:
            outlet.announce(self.sender, ticket, _unjudged(ticket, letter.reason), [None])
            archive.preserve(self.store, ticket)
        metrics.DEAD_LETTERS.labels(self.stage).inc()
        log.error("Dead letter: %s", letter.reason)

    def _ticket(self, message: Any) -> pb.Ticket | None:
        """From the body, else from the store, else what the headers tell."""
        with suppress(BadMessageError):
            return _parse(message.value).ticket
        headers = {name: value[:1000] for name, value in headers_of(message).items()}
        if not is_frame_id(frame_id := headers.get("frame-id", "")):
            return None
        with suppress(MissingError, DecodeError):
            return archive.find(self.store, frame_id).ticket
        ticket = pb.Ticket(
            frame_id=frame_id, camera=headers.get("camera", ""), source=headers.get("source", "")
        )
        ticket.captured_at.GetCurrentTime()
        return ticket


def _parse(body: bytes | None) -> pb.Work:
    try:
        work = pb.Work.FromString(body or b"")
        frame_of(work.ticket)
    except (DecodeError, ValueError, OverflowError) as error:
        raise BadMessageError("The message is not a linewatch.v1.Work.") from error
    if not is_frame_id(work.ticket.frame_id) or work.ticket.ByteSize() > _MAX_TICKET_BYTES:
        raise BadMessageError("The message has no valid ticket.")
    return work


def _unjudged(ticket: pb.Ticket, reason: str) -> Inspection:
    """An `unreadable` result from the ticket alone, since the station may be what is missing."""
    version = ticket.station_version
    alarm_id = digest(ticket.frame_id, version, "unreadable", _CAUSE)
    return Inspection(
        frame=frame_of(ticket),
        station=ticket.station,
        station_version=version,
        model=ticket.model,
        objects=Objects.none(()),
        lengths_px=np.empty(0),
        limit_px=None,
        mm_per_px=None,
        alarms=(Alarm(alarm_id, "unreadable", f"{_CAUSE}: {reason}", cause=_CAUSE),),
    )
