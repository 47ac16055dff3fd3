"""Where the broker and its client do not behave as one would assume."""

import threading

import pytest

from linewatch.transport.failures import OutageError
from linewatch.transport.kafka import broker, following, topics
from tests.stack.line import Line
from tests.stack.local import servers as local
from tests.stack.local.processes import until


def test_the_first_broker_of_three_does_not_get_topics_with_one_copy(tmp_path):
    line, of_three = Line(tmp_path), {"offsets.topic.replication.factor": 3}
    kafka = local.kafka(tmp_path, line.port("kafka"), line.port("controller"), extra=of_three)

    def refusal():
        with pytest.raises(OutageError) as caught:
            topics.ensure(line.settings)
        return str(caught.value)

    try:
        kafka.start().wait()
        until(lambda: "InvalidReplicationFactor" in refusal(), "the broker's refusal", 60)
    finally:
        kafka.kill()


def test_a_reader_follows_partitions_that_are_added(empty, monkeypatch):
    monkeypatch.setattr(broker, "METADATA_AGE_MS", 200)
    topics.ensure(empty.settings)
    topic, seen = empty.settings.topic(topics.ALARMS), []
    with (
        following.reader(empty.settings, topics.ALARMS, from_start=False) as reader,
        broker.admin(empty.settings) as admin,
    ):
        admin.create_partitions({topic: 8})
        until(lambda: len(admin.describe_topics([topic])[0]["partitions"]) == 8, "partitions")
        sender = broker.Sender(empty.settings)
        for camera in range(16):
            sender.send(topics.ALARMS, f"camera {camera}", [b"{}"], {})
        sender.close()
        until(lambda: seen.extend(following.poll(reader)) or len(seen) == 16, "each alarm", 60)
    assert max(message.partition for message in seen) >= 2


def test_a_producer_that_is_given_up_with_messages_unanswered_ends(servers, empty):
    topics.ensure(empty.settings)
    before, sender = set(threading.enumerate()), broker.Sender(empty.settings)
    sender.send(topics.RESULTS, "camera", [b"{}"], {})
    kafka, producer = servers.kafka.running(), sender.connect()
    kafka.suspend()
    try:
        producer.send(empty.settings.topic(topics.RESULTS), b"{}")
        sender.close()
        until(lambda: set(threading.enumerate()) <= before, "the producer's thread to end", 30)
    finally:
        kafka.resume()
