"""Kafka clients, with our security settings. Their failures become outages."""

import logging
import re
import ssl
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError, MessageSizeTooLargeError

from linewatch.errors import LinewatchError
from linewatch.transport.failures import BadMessageError, OutageError
from linewatch.transport.settings import Settings

TIMEOUT_MS = 10_000
# Readers must learn of a topic's new partitions soon. The client would take five minutes.
METADATA_AGE_MS = 10_000


class _LastRefusal(logging.Filter):
    """The client says only "Unable to bootstrap". The cause, such as a password, is in its log."""

    seen = (0.0, "")

    def filter(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        # The last attempt is often cut short by the deadline, and tells nothing.
        if text.startswith("Bootstrap connection to") and not re.search("(?i)timed? ?out", text):
            self.seen = time.monotonic(), text
        return False


_last_refusal = _LastRefusal()
logging.getLogger("kafka.net.manager").addFilter(_last_refusal)
logging.getLogger("kafka.net.manager").setLevel(logging.WARNING)


@contextmanager
def as_outage() -> Iterator[None]:
    began = time.monotonic()
    try:
        yield
    except (KafkaError, OSError) as error:
        seen_at, cause = _last_refusal.seen
        explained = seen_at > began and "bootstrap" in str(error)
        raise OutageError("Kafka", f"{error}. {cause}" if explained else error) from error


def _options(settings: Settings) -> dict[str, Any]:
    tls = settings.kafka_tls or settings.kafka_ca_file or settings.kafka_cert_file
    options: dict[str, Any] = {
        "bootstrap_servers": settings.kafka.replace(" ", "").split(","),
        "client_id": settings.prefix,
        "security_protocol": "SSL" if tls else "PLAINTEXT",
        "bootstrap_timeout_ms": TIMEOUT_MS // 2,
        "reconnect_backoff_max_ms": 1000,
        "request_timeout_ms": TIMEOUT_MS,
    }
    if tls:
        try:
            context = ssl.create_default_context(cafile=settings.kafka_ca_file)
            if settings.kafka_cert_file:
                context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
        except ssl.SSLError as error:
            raise LinewatchError(f"Kafka's TLS files are not matching PEM files: {error}") from None
        options["ssl_context"] = context
    if settings.kafka_username:
        options |= {
            "security_protocol": f"SASL_{options['security_protocol']}",
            "sasl_mechanism": settings.kafka_mechanism,
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": settings.kafka_password,
        }
    return options


def _opened(kind: Any, options: dict[str, Any]) -> Any:
    """A client that fails to start leaves its thread and sockets open, so we close them."""
    with ExitStack() as unless_started:

        def network(**config: object) -> Any:
            return unless_started.enter_context(
                closing(kind.DEFAULT_CONFIG["kafka_client"](**config))
            )

        client = kind(kafka_client=network, **options)
        unless_started.pop_all()
        return client


@contextmanager
def admin(settings: Settings) -> Iterator[KafkaAdminClient]:
    with as_outage(), closing(_opened(KafkaAdminClient, _options(settings))) as client:
        yield client


@contextmanager
def consumer(settings: Settings, **options: object) -> Iterator[KafkaConsumer]:
    """It commits only when told to, and starts at the oldest message."""
    ours = {
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "allow_auto_create_topics": False,
        "metrics_enabled": False,
        "metadata_max_age_ms": METADATA_AGE_MS,
        "fetch_max_bytes": 4 * 2**20,
    }
    with as_outage():
        client = _opened(KafkaConsumer, _options(settings) | ours | options)
        try:
            yield client
        finally:
            client.close(autocommit=False, timeout_ms=2000)


def partitions(client: KafkaConsumer, topic: str) -> list[TopicPartition]:
    if not (numbers := client.partitions_for_topic(topic)):
        raise OutageError("Kafka", f"there is no topic {topic} that we may read. Check --prefix.")
    return [TopicPartition(topic, number) for number in sorted(numbers)]


def headers_of(message: Any) -> dict[str, str]:
    return {name: (value or b"").decode(errors="replace") for name, value in message.headers}


class Sender:
    """Threads may share one."""

    def __init__(self, settings: Settings) -> None:
        self._options = _options(settings) | {
            # The broker's limit of 1 MB is on the compressed size, and the client's is not.
            "compression_type": "zstd",
            "max_request_size": 64 * 2**20,
            "delivery_timeout_ms": TIMEOUT_MS + 2000,
            "max_block_ms": TIMEOUT_MS,
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
        }
        self._settings = settings
        self._producer: KafkaProducer = None
        self._lock = threading.Lock()

    def connect(self) -> KafkaProducer:
        with self._lock, as_outage():
            self._producer = self._producer or _opened(KafkaProducer, self._options)
            return self._producer

    def send(
        self, name: str, key: str, values: Sequence[bytes], headers: Mapping[str, str]
    ) -> None:
        """Returns when every in-sync replica has every value."""
        topic = self._settings.topic(name)
        with suppress(MessageSizeTooLargeError):
            return self._send(topic, key, values, headers)
        # One oversized message fails all that share its producer, so we try again alone.
        try:
            with closing(Sender(self._settings)) as alone:
                return alone._send(topic, key, values, headers)
        except MessageSizeTooLargeError as error:
            raise BadMessageError(f"The message is over the size limit of {topic}.") from error

    def _send(
        self, topic: str, key: str, values: Sequence[bytes], headers: Mapping[str, str]
    ) -> None:
        producer = self.connect()
        encoded = [(header, value.encode()) for header, value in headers.items()]
        try:
            for future in [producer.send(topic, value, key.encode(), encoded) for value in values]:
                future.get(timeout=2 * TIMEOUT_MS / 1000)
        except Exception as error:
            # An idempotent producer may never recover from a failure, so it is replaced.
            self._discard(producer)
            if isinstance(error, MessageSizeTooLargeError):
                raise
            raise OutageError("Kafka", error) from error

    def close(self) -> None:
        if producer := self._producer:
            self._discard(producer)

    def _discard(self, producer: KafkaProducer) -> None:
        with self._lock:
            if producer is not self._producer:
                return
            self._producer = None
        # While a message is unanswered, `close` raises before it has stopped the producer's thread.
        producer._sender.force_close()  # whoever still waits for an answer gets a failure
        with suppress(KafkaError):
            producer.close(timeout=0)
