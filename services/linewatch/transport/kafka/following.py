"""Reading one of our output topics from outside any group."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaConsumer

from linewatch.transport.kafka import broker
from linewatch.transport.settings import Settings


@contextmanager
def reader(settings: Settings, name: str, *, from_start: bool) -> Iterator[KafkaConsumer]:
    """Once entered, it misses nothing that is written later."""
    with broker.consumer(settings) as client:
        parts = broker.partitions(client, settings.topic(name))
        client.assign(parts)
        offsets = client.beginning_offsets if from_start else client.end_offsets
        for part, offset in offsets(parts, broker.TIMEOUT_MS).items():
            client.seek(part, offset)
        yield client


def poll(client: KafkaConsumer) -> list[Any]:
    """Partitions that have been added to the topic are read too, from their start."""
    held = client.assignment()
    if added := set(broker.partitions(client, next(iter(held)).topic)) - held:
        client.assign([*held, *added])
    return [message for batch in client.poll(500).values() for message in batch]


def to_the_end(client: KafkaConsumer) -> Iterator[Any]:
    """The messages up to where the topic ends now."""
    ends = client.end_offsets(list(client.assignment()), broker.TIMEOUT_MS)
    while any((client.position(part, broker.TIMEOUT_MS) or 0) < end for part, end in ends.items()):
        yield from poll(client)


def json_object(message: Any) -> dict[str, Any]:
    """Empty if the message is anything else."""
    try:
        parsed = json.loads((message.value or b"").decode())
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}
