"""What leaves a service: work for the next stage, or alarms and a result."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from linewatch.published import alarm_json, result_json
from linewatch.records import Inspection
from linewatch.transport import metrics, topics
from linewatch.transport.broker import Sender
from linewatch.transport.store import FRAMES, Store
from linewatch.transport.telemetry import trace_headers
from linewatch.transport.v1 import inspection_pb2 as pb

# About 4,800 objects. More go through the store, to stay well under a broker's limit of 1 MB.
_MAX_INLINE_BYTES = 256 * 1024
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
        kind = {"content-type": "application/cloudevents+json"}
        sender.send(topics.ALARMS, ticket.camera, events, headers(ticket) | kind)
        log.info("Verdict: %s", inspection.verdict, extra={"alarms": len(alarms)})
    sender.send(topics.RESULTS, ticket.camera, [result_json(inspection)], headers(ticket))
    for alarm in alarms:
        metrics.ALARMS.labels(station, alarm.kind).inc()
    metrics.VERDICTS.labels(station, inspection.verdict).inc()
    age = datetime.now(UTC) - inspection.frame.captured_at
    metrics.VERDICT_AGE.labels(station).observe(max(age.total_seconds(), 0))
