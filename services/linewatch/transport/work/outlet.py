"""What leaves a service: work for the next stage, or alarms and a result."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from linewatch.published import AlarmEvent, alarm_json, result_json
from linewatch.records import Inspection
from linewatch.transport import metrics
from linewatch.transport.failures import BadMessageError
from linewatch.transport.kafka import topics
from linewatch.transport.kafka.broker import Sender
from linewatch.transport.storage.store import FRAMES, Store
from linewatch.transport.telemetry import trace_headers
from linewatch.transport.v1 import inspection_pb2 as pb

# About 4,800 objects. More go through the store, to stay well under a broker's limit of 1 MB.
_MAX_INLINE_BYTES = 256 * 1024
_MAX_EVENT_CHARACTERS = 64 * 1024
_CLOUD_EVENT = {"content-type": "application/cloudevents+json"}
log = logging.getLogger(__name__)


def headers(ticket: pb.Ticket) -> dict[str, str]:
    """Enough to give the frame a result even if the message's body is garbled."""
    named = {"frame-id": ticket.frame_id, "camera": ticket.camera, "source": ticket.source}
    return named | trace_headers()


def forward(sender: Sender, store: Store, stage: str, work: pb.Work) -> None:
    ticket = work.ticket
    for name, blob, limit in (
        ("prepared", work.prepared, 0),
        ("objects", work.objects, _MAX_INLINE_BYTES),
    ):
        if len(blob.data) > limit:
            key = f"{FRAMES}/{ticket.frame_id}/{name}-{ticket.station_version}"
            store.put(key, blob.data)
            blob.key = key
    sender.send(stage, ticket.frame_id, [work.SerializeToString()], headers(ticket))


def announce(
    sender: Sender, ticket: pb.Ticket, inspection: Inspection, evidence: Sequence[str | None]
) -> None:
    """Alarms first, so that a result means that its alarms are there too."""
    station, alarms = inspection.station, inspection.alarms
    if alarms:
        events = [alarm_json(inspection, *pair) for pair in zip(alarms, evidence, strict=True)]
        sender.send(topics.ALARMS, ticket.camera, events, headers(ticket) | _CLOUD_EVENT)
        log.info("Verdict: %s", inspection.verdict, extra={"alarms": len(alarms)})
    sender.send(topics.RESULTS, ticket.camera, [result_json(inspection)], headers(ticket))
    for alarm in alarms:
        metrics.ALARMS.labels(station, alarm.kind).inc()
    metrics.VERDICTS.labels(station, inspection.verdict).inc()
    age = datetime.now(UTC) - inspection.frame.captured_at
    metrics.VERDICT_AGE.labels(station).observe(max(age.total_seconds(), 0))


def report(sender: Sender, event_json: str) -> None:
    """A camera's alarm or recovery."""
    try:
        event = TypeAdapter(AlarmEvent).validate_json(event_json[:_MAX_EVENT_CHARACTERS])
    except ValidationError:
        raise BadMessageError("This is not an alarm.") from None
    if (data := event["data"])["kind"] not in {"camera", "recovery"}:
        raise BadMessageError("Only a camera's alarm or recovery can be reported.")
    camera = data["camera"]
    sender.send(topics.ALARMS, camera, [to_json(event)], {"camera": camera} | _CLOUD_EVENT)
