"""Every setting of the services. Each is a flag, and a LINEWATCH_* variable."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from linewatch.errors import LinewatchError


def _setting(group: str, default: object, text: str, *, secret: bool = False) -> Any:
    metadata = {"group": group, "help": text, "secret": secret}
    return field(default=default, repr=not secret, metadata=metadata)


def _secret(group: str, text: str) -> Any:
    return _setting(group, "", text, secret=True)


@dataclass(frozen=True)
class Settings:
    prefix: str = _setting("Installation", "linewatch", "Starts every topic, group and key.")

    kafka: str = _setting("Kafka", "127.0.0.1:9092", "Brokers, as HOST:PORT,HOST:PORT.")
    kafka_tls: bool = _setting("Kafka", False, "Use TLS. A CA or certificate file implies it.")
    kafka_ca_file: Path | None = _setting("Kafka", None, "The brokers' authority.")
    kafka_cert_file: Path | None = _setting("Kafka", None, "Our client certificate.")
    kafka_key_file: Path | None = _setting("Kafka", None, "That certificate's key.")
    kafka_username: str = _setting("Kafka", "", "The SASL user.")
    kafka_password: str = _secret("Kafka", "The SASL password.")
    kafka_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = _setting(
        "Kafka", "SCRAM-SHA-512", "The SASL mechanism."
    )

    s3_url: str = _setting("Store", "http://127.0.0.1:9000", "MinIO, or any S3.")
    s3_bucket: str = _setting("Store", "linewatch", "Made if it is missing.")
    s3_region: str = _setting("Store", "", "Default: ask the store.")
    s3_ca_file: Path | None = _setting("Store", None, "The store's authority.")
    s3_access_key: str = _secret("Store", "The access key.")
    s3_secret_key: str = _secret("Store", "The secret key.")
    s3_identity: bool = _setting("Store", False, "Use the pod's own AWS identity, not keys.")

    inference: str = _setting(
        "Inference", "", "Triton or KServe, as HOST:PORT,HOST:PORT. Default: in this process."
    )
    inference_tls: bool = _setting("Inference", False, "Use TLS. A CA file implies it.")
    inference_ca_file: Path | None = _setting("Inference", None, "The server's authority.")
    inference_cert_file: Path | None = _setting("Inference", None, "Our client certificate.")
    inference_key_file: Path | None = _setting("Inference", None, "That certificate's key.")
    inference_token: str = _secret("Inference", "The server's bearer token.")
    inference_timeout_s: float = _setting("Inference", 60.0, "A slower answer is an outage.")

    tls_cert_file: Path | None = _setting("gRPC", None, "Our certificate. It turns TLS on.")
    tls_key_file: Path | None = _setting("gRPC", None, "That certificate's key.")
    tls_ca_file: Path | None = _setting(
        "gRPC", None, "The other side's authority. A service then demands client certificates."
    )
    token: str = _secret("gRPC", "The bearer token of our gRPC calls.")

    listen: str = _setting("Service", "127.0.0.1:50051", "Where gRPC listens.")
    http_listen: str = _setting("Service", "127.0.0.1:9464", "/metrics, /livez and /readyz.")
    allow_unauthenticated: bool = _setting(
        "Service", False, "Listen beyond loopback with no token and no client certificates."
    )
    workers: int = _setting("Service", 4, "Frames that a stage has in hand at once.")
    max_frame_mb: int = _setting("Service", 64, "Capture refuses a larger file.")
    max_backlog: int = _setting("Service", 1000, "Capture pushes back when so many frames wait.")
    session_timeout_s: float = _setting("Service", 15.0, "A silent replica then loses its work.")
    stuck_after_s: float = _setting("Service", 300.0, "Liveness fails when a step takes longer.")
    drain_s: float = _setting("Service", 25.0, "How long SIGTERM waits for frames in hand.")
    otlp_url: str = _setting("Service", "", "Send traces to this OTLP gRPC collector.")
    log_level: Literal["debug", "info", "warning", "error"] = _setting(
        "Service", "info", "`debug` logs each frame in each stage."
    )

    cameras_file: Path | None = _setting("Cameras", None, "The cameras that this capture owns.")
    state_dir: Path = _setting(
        "Cameras", Path("linewatch-state"), "Holds what must outlive a restart."
    )
    spool_mb: int = _setting("Cameras", 2048, "Past this, frames are dropped, and alarmed.")
    upstream: str = _setting(
        "Cameras", "", "Send to this capture, as HOST:PORT, and not to Kafka and the store."
    )
    upstream_tls: bool = _setting("Cameras", False, "Use TLS. A CA file implies it.")
    upstream_ca_file: Path | None = _setting("Cameras", None, "That capture's authority.")

    console_listen: str = _setting("Console", "127.0.0.1:8080", "Where the console listens.")
    console_password: str = _secret("Console", "The console's password. Needed beyond loopback.")
    console_cert_file: Path | None = _setting("Console", None, "Its certificate, for HTTPS.")
    console_key_file: Path | None = _setting("Console", None, "That certificate's key.")
    console_max_mb: int = _setting("Console", 2000, "At this size, the oldest history goes.")
    captures: str = _setting(
        "Console", "127.0.0.1:50051", "Capture services, as HOST:PORT,HOST:PORT. Empty for none."
    )

    partitions: int = _setting("Retention", 12, "Of each new topic: the most replicas a stage.")
    frame_days: int = _setting("Retention", 3, "How long frames and work topics are kept.")
    result_days: int = _setting("Retention", 7, "How long results are kept.")
    evidence_days: int = _setting(
        "Retention", 90, "How long alarms, dead letters and their pictures are kept."
    )

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) in {int, float} and not 0 < value < float("inf"):
                raise LinewatchError(f"{flag(name)} must be above 0, not {value}.")
            if name.endswith("_file") and value and not value.is_file():
                raise LinewatchError(f"{flag(name)}: there is no file {value}.")
            if value == "" and name != "captures" and getattr(Settings, name):
                raise LinewatchError(f"{flag(name)} cannot be empty.")
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", self.prefix):
            raise LinewatchError("--prefix takes up to 40 lower-case letters, digits and hyphens.")
        if not re.fullmatch(r"https?://[^/@?#\s]+/?", self.s3_url):
            raise LinewatchError("--s3-url must be http://HOST[:PORT] or https://HOST[:PORT].")
        if self.s3_ca_file and not self.s3_url.startswith("https"):
            raise LinewatchError("--s3-ca-file needs an --s3-url that starts with https.")
        if self.evidence_days < self.frame_days:
            raise LinewatchError("--evidence-days must be at least --frame-days.")
        if not all(re.fullmatch(r"[!-~]*", token) for token in (self.token, self.inference_token)):
            raise LinewatchError("A token must be printable ASCII with no spaces.")
        for first, second in _PAIRS:
            if bool(getattr(self, first)) != bool(getattr(self, second)):
                raise LinewatchError(f"Set both {variable(first)} and {variable(second)}.")
        for name in _ADDRESSES:
            addresses(getattr(self, name), flag(name))

    @property
    def secrets(self) -> list[str]:
        values = (getattr(self, each.name) for each in fields(self) if each.metadata["secret"])
        return [value for value in values if value]

    def topic(self, name: str) -> str:
        """A stage reads the topic of its own name, in the group of that same name."""
        return f"{self.prefix}.{name}"


GROUPS = {each.metadata["group"] for each in fields(Settings)}
_ADDRESSES = "kafka", "inference", "upstream", "captures", "listen", "http_listen", "console_listen"
_PAIRS = (
    ("console_cert_file", "console_key_file"),
    ("kafka_cert_file", "kafka_key_file"),
    ("kafka_username", "kafka_password"),
    ("s3_access_key", "s3_secret_key"),
    ("inference_cert_file", "inference_key_file"),
    ("tls_cert_file", "tls_key_file"),
)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable(name: str) -> str:
    return f"LINEWATCH_{name.upper()}"


def addresses(text: str, what: str = "An address") -> list[tuple[str, int]]:
    """
    >>> addresses("kafka:9092, [::1]:9093")
    [('kafka', 9092), ('::1', 9093)]
    """
    found = []
    for part in text.split(",") if text else ():
        match = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):([0-9]{1,5})", part.strip())
        if not match or int(match[3]) > 65535:
            raise LinewatchError(f"{what} must be HOST:PORT, not {part.rpartition('@')[2]!r}.")
        found.append((match[1] or match[2], int(match[3])))
    return found
