"""From Kafka into the console's history.

There is no consumer group. Offsets are stored with what was read, in one transaction, so a crash
loses nothing, and a console with a new volume reads everything that Kafka still has.
"""

import logging
import time
from functools import partial
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from linewatch.console.history.database import now_ms
from linewatch.console.history.keeping import Position
from linewatch.console.line import ORIGINAL
from linewatch.console.state import Console
from linewatch.transport import metrics
from linewatch.transport.console.console_line import RemoteLine
from linewatch.transport.kafka import broker, topics
from linewatch.transport.probes import Health
from linewatch.transport.settings import Settings

_BATCH = 100
_CHECK_EVERY_S = 2
_BEHIND = 500
log = logging.getLogger(__name__)


def feed(console: Console, line: RemoteLine, settings: Settings, health: Health) -> None:
    """Until we stop, or an `OutageError`."""
    names = settings.topic(topics.RESULTS), settings.topic(topics.ALARMS)
    checked_at, began_ms = -float("inf"), now_ms()
    with broker.consumer(settings, max_poll_records=_BATCH) as reader:
        while not health.stopping.is_set():
            with health.watching():
                if time.monotonic() - checked_at > _CHECK_EVERY_S:
                    parts = [part for name in names for part in broker.partitions(reader, name)]
                    if set(parts) != reader.assignment():
                        _resume(reader, parts, console.history.positions())
                    metrics.LAG.labels("console").set(lag := _lag(reader, parts))
                    line.report("kafka", f"Catching up: {lag:,} messages to go." * (lag > _BEHIND))
                    if lag <= _BEHIND:
                        console.history.close_silent(began_ms)
                    checked_at = time.monotonic()
                if batches := reader.poll(250):
                    _take(console, batches, names)


def _lag(reader: KafkaConsumer, parts: list[TopicPartition]) -> int:
    """A poll stays quiet when the brokers are gone. This does not."""
    ends = reader.end_offsets(parts, broker.TIMEOUT_MS // 2)
    return sum(max(ends[p] - (reader.position(p, broker.TIMEOUT_MS) or 0), 0) for p in parts)


def _take(console: Console, batches: dict[TopicPartition, Any], names: tuple[str, str]) -> None:
    results, alarms = (
        [m.value or b"" for part, batch in batches.items() if part.topic == name for m in batch]
        for name in names
    )
    lasts = [batch[-1] for batch in batches.values()]
    positions = [Position(m.topic, m.partition, m.offset, m.timestamp) for m in lasts]
    for result in console.history.take(results, alarms, positions):
        console.lessons.observe(result, partial(console.line.file, result.id, ORIGINAL))


def _resume(reader: KafkaConsumer, parts: list[TopicPartition], stored: list[Position]) -> None:
    """A topic that was made anew has other offsets, so the last message's time counts too."""
    reader.assign(parts)
    starts = reader.beginning_offsets(parts, broker.TIMEOUT_MS)
    known = {part: each for each in stored if (part := TopicPartition(*each[:2])) in starts}
    times = {part: max(each.timestamp_ms, 0) for part, each in known.items()}
    found = reader.offsets_for_times(times, broker.TIMEOUT_MS) if times else {}
    for part, start in starts.items():
        offset = start
        if by_time := found.get(part):
            offset = known[part].offset + 1
            if by_time.timestamp != known[part].timestamp_ms:
                offset = max(start, min(offset, by_time.offset))
        if part in known and start > known[part].offset + 1:
            log.error("Messages of %s expired before the console could read them", part.topic)
        reader.seek(part, offset)
