"""The installation's topics: making them, and counting what waits in them."""

from kafka import KafkaAdminClient, KafkaConsumer
from kafka.admin import ConfigResource
from kafka.errors import AuthorizationError, PolicyViolationError, TopicAlreadyExistsError

from linewatch.errors import LinewatchError
from linewatch.transport.failures import OutageError
from linewatch.transport.kafka import broker
from linewatch.transport.settings import Settings
from linewatch.transport.stages import STAGES

RESULTS, ALARMS, DEAD_LETTERS = "results", "alarms", "dead-letters"
INCIDENTS = "incidents"
_DAY_MS = 86_400_000
_OWN_REPLICAS = "offsets.topic.replication.factor"


def retention_days(settings: Settings) -> dict[str, int]:
    days = dict.fromkeys(STAGES, settings.frame_days) | {RESULTS: settings.result_days}
    days |= dict.fromkeys((ALARMS, INCIDENTS, DEAD_LETTERS), settings.evidence_days)
    return {settings.topic(name): count for name, count in days.items()}


def missing(client: KafkaAdminClient, settings: Settings) -> list[str]:
    present = set(client.list_topics())
    return [topic for topic in retention_days(settings) if topic not in present]


def _replicas(client: KafkaAdminClient) -> int:
    """As many as the cluster keeps of its own offsets, or has brokers, and at most three.

    The brokers alone would mislead while some are starting, or before Kafka 4, are down.
    """
    brokers = client.describe_cluster()["brokers"]
    alive = next((str(each["broker_id"]) for each in brokers if not each.get("is_fenced")), None)
    if alive is None:
        raise OutageError("Kafka", "no broker is ready.")
    resource = ConfigResource("broker", alive, [_OWN_REPLICAS])
    told = client.describe_configs([resource], config_filter="all")["broker"][alive]
    # A user who may not describe the cluster's configuration is told nothing.
    own = int(told[_OWN_REPLICAS]["value"]) if _OWN_REPLICAS in told else 1
    return min(max(own, len(brokers)), 3)


def ensure(settings: Settings) -> None:
    """Make the topics that are missing. Those that exist are left as they are."""
    with broker.admin(settings) as client:
        absent = missing(client, settings)
        replicas = _replicas(client) if absent else 0
        for topic in absent:
            days = retention_days(settings)[topic]
            configs = {
                "retention.ms": days * _DAY_MS,
                "min.insync.replicas": max(replicas - 1, 1),
                "cleanup.policy": "delete",  # compaction would keep one alarm of each camera
            }
            layout = {
                "num_partitions": settings.partitions,
                "replication_factor": replicas,
                "configs": {name: str(value) for name, value in configs.items()},
            }
            try:
                client.create_topics({topic: layout})
            except TopicAlreadyExistsError:
                continue
            except (AuthorizationError, PolicyViolationError) as error:
                if topic == settings.topic(INCIDENTS):  # the console holds its events until then
                    continue
                wanted = ", ".join(f"{t} ({retention_days(settings)[t]} days)" for t in absent)
                raise LinewatchError(
                    f"This Kafka user may neither see nor create {wanted}. Have them made with "
                    f"{settings.partitions} partitions, and let the user describe them. "
                    f"The broker said: {type(error).__name__}."
                ) from error
        if absent:  # a new topic takes a moment to reach the brokers
            client.wait_for_topics([t for t in absent if t != settings.topic(INCIDENTS)])


def waiting(client: KafkaAdminClient, reader: KafkaConsumer, settings: Settings) -> dict[str, int]:
    """How many frames each stage has yet to finish."""
    parts = {stage: broker.partitions(reader, settings.topic(stage)) for stage in STAGES}
    every = [part for each in parts.values() for part in each]
    groups = client.list_group_offsets([settings.topic(stage) for stage in STAGES])
    done = {part: mark.offset for marks in groups.values() for part, mark in marks.items()}
    starts = reader.beginning_offsets(every, broker.TIMEOUT_MS)
    ends = reader.end_offsets(every, broker.TIMEOUT_MS)
    return {
        stage: sum(max(ends[part] - max(starts[part], done.get(part, 0)), 0) for part in each)
        for stage, each in parts.items()
    }
