"""One set of real servers for all these tests. Each installation on it has its own prefix."""

import itertools

import pytest

from tests.stack import altered
from tests.stack.certificates import Authority
from tests.stack.line import Line
from tests.stack.local import servers as local
from tests.stack.local.stack import SERVICES, start

_numbers = itertools.count()


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls") / "ours")


@pytest.fixture(scope="session")
def stranger(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls") / "theirs")


@pytest.fixture(scope="session")
def servers(tmp_path_factory, authority):
    """The broker also has a port for client certificates, and one for SCRAM with access rules."""
    line = Line(tmp_path_factory.mktemp("servers"))
    line.overrides = {"partitions": 2, "session_timeout_s": 4.0}
    listeners = {"MUTUAL": ("SSL", line.port("mutual")), "SCRAM": ("SASL_SSL", line.port("scram"))}
    secured = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": authority.server[0].with_name("both.pem"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": authority.ca,
        "listener.name.mutual.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^.*$/certified/",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.scram.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:certified",
    }
    ports = line.port("kafka"), line.port("controller")
    line.kafka = local.kafka(line.folder, *ports, listeners, secured)
    try:
        line.start_servers()
        yield line
    finally:
        line.down(grace_s=0)


@pytest.fixture(scope="module")
def line(servers):
    """Each service in a process of its own. Detect obeys orders in a frame's source."""
    name = f"line-{next(_numbers)}"
    line = servers.installation(servers.folder / name, name)
    try:
        detect = line.service("detect", program=altered.program("obey-source"))
        start(detect, *(line.service(name) for name in SERVICES if name != "detect"))
        yield line
    finally:
        line.down(grace_s=0)


@pytest.fixture
def empty(servers, tmp_path):
    """An installation with no service running."""
    line = servers.installation(tmp_path, f"empty-{next(_numbers)}")
    yield line
    line.down(grace_s=0)
