"""Checks each dependency, and says how to mend the one that is wrong."""

import re
import socket
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from linewatch.errors import LinewatchError
from linewatch.transport.kafka import broker, topics
from linewatch.transport.settings import Settings, addresses
from linewatch.transport.stages import STAGES
from linewatch.transport.storage import retention
from linewatch.transport.storage.catalogue import Catalogue, model_name, models_of
from linewatch.transport.storage.store import Store

# The first entry whose pattern is in the failure's text gives the advice.
_ADVICE = {
    "certificate.verify": "Set {0}_CA_FILE to the authority that signed the server's certificate, "
    "and use a host name that the certificate holds.",
    "saslauthentication": "Check {0}_USERNAME, {0}_PASSWORD and {0}_MECHANISM.",
    "invalidaccesskeyid|signaturedoesnotmatch": "Check {0}_ACCESS_KEY and {0}_SECRET_KEY.",
    "unauthenticated": "Check {0}_TOKEN.",
    "accessdenied|authorization": "Grant the rights that docs/security.md lists.",
    "nosuchbucket": "Check {0}_BUCKET. The first service to start makes the bucket.",
    "quota|storagefull": "Raise the bucket's quota, or shorten the retention.",
    "refused|not known|no address|resolution|timed out": "Start it, or correct its address.",
    # A broker that refuses a password may hang up before the client has read why.
    "bootstrap": "The broker does not let us in. Check {0}_TLS, {0}_CERT_FILE, {0}_USERNAME "
    "and {0}_PASSWORD against what this port wants.",
    "ssl|tls|socket closed": "Check that the TLS and credential settings, {0}_*, "
    "are those that this port wants.",
}


class Finding(NamedTuple):
    subject: str
    well: bool
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    """What depends on something that is wrong is not checked."""

    def check(subject: str, stem: str, look: Callable[[Settings], str]) -> Finding:
        try:
            return Finding(subject, True, look(settings))
        except (LinewatchError, OSError) as error:
            text = str(error).removeprefix(f"{getattr(error, 'dependency', '')}: ")
            hints = (hint for signs, hint in _ADVICE.items() if re.search(signs, text.lower()))
            text = f"{text.rstrip('.')}. {next(hints, '').format(f'LINEWATCH_{stem}')}"
            for secret in settings.secrets:
                text = text.replace(secret, "[secret]")
            return Finding(subject, False, text.strip())

    yield (kafka := check("Kafka", "KAFKA", _kafka))
    if kafka.well:
        yield (found := check("topics", "KAFKA", _topics))
        for stage in STAGES if found.well else ():
            yield check(stage, "KAFKA", partial(_stage, stage))
    yield (store := check("store", "S3", _store))
    if store.well:
        yield check("retention", "S3", _retention)
        yield (stations := check("stations", "S3", _stations))
        if stations.well and settings.inference:
            yield check("inference", "INFERENCE", _inference)


def _kafka(settings: Settings) -> str:
    failures = []
    for address in (listed := addresses(settings.kafka)):
        try:
            socket.create_connection(address, timeout=5).close()
        except OSError as error:
            failures.append(error)
    if failures and len(failures) == len(listed):
        raise LinewatchError(f"LINEWATCH_KAFKA is {settings.kafka}: {failures[0]}")
    with broker.admin(settings) as client:
        return f"brokers at {settings.kafka}: {len(client.describe_cluster()['brokers'])}"


def _topics(settings: Settings) -> str:
    with broker.admin(settings) as client:
        if absent := topics.missing(client, settings):
            advice = "Check --prefix. A service makes them when it starts, if its user may."
            raise LinewatchError(
                f"Missing, or hidden from this user: {', '.join(absent)}. {advice}"
            )
    return f"all of {settings.prefix}.* are there"


def _stage(stage: str, settings: Settings) -> str:
    group = settings.topic(stage)
    with broker.admin(settings) as client, broker.consumer(settings) as reader:
        waiting = topics.waiting(client, reader, settings)[stage]
        replicas = len(client.describe_groups([group])[group]["members"])
    if not replicas:
        advice = f"Start `linewatch serve {stage}`, or read its log."
        raise LinewatchError(f"No replica is running; frames waiting: {waiting}. {advice}")
    return f"replicas: {replicas}, frames waiting: {waiting}"


def _store(settings: Settings) -> str:
    store = Store(settings)
    store.put("frames/doctor", b"written by linewatch doctor")
    store.get("frames/doctor")
    return f"{settings.s3_url} reads and writes {settings.s3_bucket}/{store.root}"


def _retention(settings: Settings) -> str:
    wanted = f"frames {settings.frame_days} days, evidence {settings.evidence_days} days"
    if not retention.is_set(Store(settings), settings):
        advice = "Capture sets them when it starts, if it may change the bucket's lifecycle."
        raise LinewatchError(f"The bucket's rules are not {wanted}, old versions too. {advice}")
    return wanted


def _stations(settings: Settings) -> str:
    if not (names := Catalogue(Store(settings)).names()):
        raise LinewatchError("None is published. Run `linewatch publish STATION`.")
    return ", ".join(f"{name!r} {version}" for name, version in names.items())


def _inference(settings: Settings) -> str:
    from linewatch.transport.inference.remote import Servers

    catalogue = Catalogue(Store(settings))
    stations = map(catalogue.version, catalogue.names().values())
    wanted = {model_name(onnx) for station in stations for onnx in models_of(station).values()}
    if lacking := Servers(settings).lacking(sorted(wanted)):
        advice = "Run `linewatch repository DIR --follow` beside Triton, and read Triton's log."
        raise LinewatchError(f"Not loaded: {', '.join(lacking)}. {advice}")
    return f"{settings.inference} has all {len(wanted)} models"
