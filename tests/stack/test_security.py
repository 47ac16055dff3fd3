"""Right and wrong credentials, each against the real server."""

import json
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from kafka import admin as rules
from minio.credentials import AssumeRoleProvider

from linewatch.station import load_station
from linewatch.transport.clients import doctor
from linewatch.transport.clients.submitting import channel
from linewatch.transport.failures import OutageError
from linewatch.transport.inference import triton_repository
from linewatch.transport.inference.backends import backends_for
from linewatch.transport.kafka import broker, topics
from linewatch.transport.storage.catalogue import model_name
from linewatch.transport.storage.store import Store
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CaptureServiceStub
from tests.stack import samples
from tests.stack.line import frame
from tests.stack.local import servers as local
from tests.stack.local.processes import until
from tests.stack.local.stack import free_port

PASSWORD, TOKEN = "a-kafka-password", "a-grpc-token"


def kafka_finding(line, **settings):
    return next(doctor.examine(replace(line.settings, **settings)))


@pytest.fixture
def scram(servers, empty, authority):
    """The settings of a new user with no rights."""
    user = empty.settings.prefix
    with broker.admin(servers.settings) as admin:
        credential = rules.UserScramCredentialUpsertion(user, "SCRAM-SHA-512", PASSWORD)
        admin.alter_user_scram_credentials([credential])
    settings = {"kafka": servers.address("scram"), "kafka_username": user}
    settings |= {"kafka_password": PASSWORD} | authority.trusted("kafka")
    until(lambda: kafka_finding(empty, **settings).well, "the broker to know the user")
    return settings


def test_kafka_client_certificates(servers, authority, stranger):
    def finding(settings):
        return kafka_finding(servers, kafka=servers.address("mutual"), **settings)

    assert finding(authority.trusted("kafka") | authority.identity("kafka")).well
    assert not finding(authority.trusted("kafka") | stranger.identity("kafka")).well
    untrusted = finding(stranger.trusted("kafka") | authority.identity("kafka"))
    assert "LINEWATCH_KAFKA_CA_FILE" in untrusted.text


def test_a_wrong_kafka_password(empty, scram):
    finding = kafka_finding(empty, **scram | {"kafka_password": "not-the-password"})
    assert not finding.well
    assert "LINEWATCH_KAFKA_PASSWORD" in finding.text


def test_a_user_who_may_not_make_topics_is_told_which_to_ask_for(empty, scram):
    service = empty.service("measure", **scram).start()
    assert service.child.wait(120) == 2
    assert f"{empty.settings.prefix}.alarms (90 days)" in empty.log("measure")[-2]["message"]


def test_a_secured_line_with_the_fewest_rights(empty, scram, authority, stranger):
    """SCRAM over TLS to Kafka, and a client certificate and a token on gRPC."""
    topics.ensure(empty.settings)
    prefix = empty.settings.prefix
    granted = [("TOPIC", "READ"), ("TOPIC", "WRITE"), ("GROUP", "READ")]
    with broker.admin(empty.settings) as admin:
        for kind, operation in granted:
            pattern = rules.ResourcePattern(
                rules.ResourceType[kind], f"{prefix}.", rules.ACLResourcePatternType.PREFIXED
            )
            allowed = rules.ACLOperation[operation], rules.ACLPermissionType.ALLOW
            admin.create_acls([rules.ACL(f"User:{prefix}", "*", *allowed, pattern)])
    (empty.folder / "token").write_text(f"{TOKEN}\n")
    own = authority.identity("tls", authority.server) | authority.trusted("tls")
    service = empty.service(
        "all", token_file=empty.folder / "token", log_level="debug", **scram, **own
    )
    service.start().wait()

    def call(token, settings):
        stub = CaptureServiceStub(
            channel(empty.address("all"), replace(empty.settings, **settings))
        )
        metadata = [("authorization", f"Bearer {token}")] if token else []
        return stub.Submit.future(pb.SubmitRequest(frame=frame()), 60, metadata).code().name

    right = authority.trusted("tls") | authority.identity("tls")
    assert call(TOKEN, right) == "OK"
    assert call("wrong", right) == call("", right) == "UNAUTHENTICATED"
    for wrong in ({}, authority.trusted("tls"), right | stranger.identity("tls")):
        assert call(TOKEN, wrong) == "UNAVAILABLE"
    probe = health_pb2_grpc.HealthStub(
        channel(empty.address("all"), replace(empty.settings, **right))
    )
    until(lambda: probe.Check(health_pb2.HealthCheckRequest()).status == 1, "SERVING, tokenless")
    arguments = samples.DEMO[0], "--station", "hulls", "--to", empty.address("all"), "--wait"
    assert json.loads(empty.run("submit", *arguments, token=TOKEN, **right).stdout)["objects"]
    assert not any(secret in service.log.read_text() for secret in (PASSWORD, TOKEN, *empty.keys))


def test_the_store_over_tls(servers, tmp_path, authority, stranger):
    port = free_port()
    minio = local.minio(tmp_path, port, servers.keys, authority.server[0].parent).start().wait()
    right = replace(servers.settings, s3_url=f"https://127.0.0.1:{port}", s3_ca_file=authority.ca)

    def opens():
        try:
            return Store(right).ensure_bucket() is None
        except OutageError:
            return False

    try:
        until(opens, "MinIO")
        Store(right).put("frames/a", b"1")
        assert Store(right).get("frames/a") == b"1"
        with pytest.raises(OutageError, match="certificate verify failed"):
            Store(replace(right, s3_ca_file=stranger.ca)).get("frames/a")
        with pytest.raises(OutageError, match="SignatureDoesNotMatch"):
            Store(replace(right, s3_secret_key="wrong-secret")).get("frames/a")
    finally:
        minio.kill()


def test_the_pods_own_identity(empty, monkeypatch):
    """Our own agent on loopback stands in for EKS's, and hands out MinIO's temporary keys."""
    settings = replace(empty.settings, s3_access_key="", s3_secret_key="", s3_identity=True)
    issued = AssumeRoleProvider(
        sts_endpoint=settings.s3_url, access_key=empty.keys[0], secret_key=empty.keys[1]
    ).retrieve()
    keys = {"AccessKeyId": issued.access_key, "SecretAccessKey": issued.secret_key}
    keys |= {"Token": issued.session_token, "Expiration": "2999-01-01T00:00:00Z"}

    class Agent(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "pod-token" else 403)
            self.end_headers()
            self.wfile.write(json.dumps(keys).encode())

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Agent) as agent:
        threading.Thread(target=agent.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{agent.server_port}/"
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)
        monkeypatch.setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pod-token")
        assert Store(settings).keys("names")
        monkeypatch.setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN", "another-pod")
        with pytest.raises(OutageError, match="403"):
            Store(settings).keys("names")
        agent.shutdown()


def test_triton_with_client_certificates(servers, tmp_path, authority, stranger):
    tracer, port = load_station("hulls").tracer, free_port()
    triton_repository.write(tmp_path / "models", model_name(tracer), tracer, "cpu")
    options = ["--grpc-use-ssl=1", "--grpc-use-ssl-mutual=1", f"--grpc-root-cert={authority.ca}"]
    options += [
        f"--grpc-server-{n}={f}" for n, f in zip(("cert", "key"), authority.server, strict=True)
    ]
    triton = local.triton(tmp_path, tmp_path / "models", port, free_port(), options).start()

    def infer(settings):
        settings = replace(servers.settings, inference=f"localhost:{port}", **settings)
        return backends_for(settings)(tracer).infer(np.zeros((1, 24, 160, 1), np.uint8))

    right = authority.trusted("inference") | authority.identity("inference")
    try:
        triton.wait()
        assert infer(right)["traces"].size
        for wrong in (stranger.identity("inference"), stranger.trusted("inference")):
            with pytest.raises(OutageError):
                infer(right | wrong)
    finally:
        triton.stop()
