"""The installation's topics: making them, and counting what waits in them."""

from kafka import KafkaAdminClient, KafkaConsumer
from kafka.errors import AuthorizationError, PolicyViolationError, TopicAlreadyExistsError

from linewatch.errors import LinewatchError
from linewatch.transport.kafka import broker
from linewatch.transport.settings import Settings
from linewatch.transport.stages import STAGES

RESULTS, ALARMS, DEAD_LETTERS = "results", "alarms", "dead-letters"
INCIDENTS = "incidents"
_DAY_MS = 86_400_000


def retention_days(settings: Settings) -> dict[str, int]:
    days = dict.fromkeys(STAGES, settings.frame_days) | {RESULTS: settings.result_days}
    days |= dict.fromkeys((ALARMS, INCIDENTS, DEAD_LETTERS), settings.evidence_days)
    return {settings.topic(name): count for name, count in days.items()}


def missing(client: KafkaAdminClient, settings: Settings) -> list[str]:
    present = set(client.list_topics())
    return [topic for topic in retention_days(settings) if topic not in present]


def ensure(settings: Settings) -> None:
    """Make the topics that are missing. Those that exist are left as they are."""
    with broker.admin(settings) as client:
        absent = missing(client, settings)
        replicas = min(3, len(client.describe_cluster()["brokers"])) if absent else 0
        for topic in absent:
            days = retention_days(settings)[topic]
            configs = {"retention.ms": days * _DAY_MS, "min.insync.replicas": max(replicas - 1, 1)}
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


def waiting(client: KafkaAdminClient, reader: KafkaConsumer, settings: Settings) -> dict[str, int]:
    """How many frames each stage has yet to finish."""
    counts = {}
    for stage in STAGES:
        name = settings.topic(stage)
        parts = broker.partitions(reader, name)
        done = client.list_group_offsets(name).get(name, {})
        starts = reader.beginning_offsets(parts, broker.TIMEOUT_MS)
        counts[stage] = sum(
            max(end - max(starts[part], done[part].offset if part in done else 0), 0)
            for part, end in reader.end_offsets(parts, broker.TIMEOUT_MS).items()
        )
    return counts
