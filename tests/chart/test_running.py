"""The rendered containers, run against real servers."""

import json
import math
import re
import shutil
from contextlib import closing, suppress
from dataclasses import replace
from urllib.request import Request

import pytest
import trustme
from urllib3 import make_headers

from linewatch.bridge.parts import Reason
from linewatch.errors import LinewatchError
from linewatch.station import load_station
from linewatch.transport.clients.submitting import Client, channel
from linewatch.transport.failures import OutageError
from linewatch.transport.kafka import broker, following, topics
from linewatch.transport.stages import STAGES
from linewatch.transport.storage.catalogue import Catalogue, model_name
from linewatch.transport.storage.store import Store
from tests.bridge.plc import PART, READY, ModbusPlc
from tests.chart import operators, policies
from tests.chart.node import Node
from tests.chart.reference import CHART
from tests.chart.rendering import render
from tests.stack import samples
from tests.stack.conftest import authority, servers  # noqa: F401
from tests.stack.line import frame
from tests.stack.local.processes import http_get, until

SERVICES = ("capture", *STAGES)
CAMERA = "camera-drop-box"
STORE = "s3.example.com:9000"
BOOK = "/opt/linewatch/stations/books/demo/2-missing.jpg"


def assert_allowed(node, *expected):
    """The policies let through every connection seen, and those include these pods' calls."""
    node.note_connections()
    seen = set()
    for name, address in node.connections:
        target, port = policies.far_end(node.release, address)
        source = policies.End(node.release.pods[name].labels)
        assert policies.allows(node.release, source, target, port), (name, address)
        seen.add((name, port))
    assert seen >= set(expected)


def test_the_trial_turns_a_frame_into_an_alarm(tmp_path):
    with closing(Node(tmp_path, render("trial"))) as node:
        node.start("store", "kafka", *SERVICES)
        assert "Published 'hulls'" in node.run("publish")
        alarm = json.loads(node.run("test"))["data"]
        assert (alarm["kind"], alarm["camera"]) == ("oversize", "helm-test")
        assert_allowed(node, ("test", 50051), ("detect", 9092), ("measure", 9000))


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("LINEWATCH_S3_BUCKET", "LINEWATCH_S3_BUKET", "LINEWATCH_S3_BUKET is not a setting"),
        ("port: metrics}", "port: metrcs}", "metrcs"),
        ('"store") }}:9000', '"store") }}:9001', "svc:9001"),
    ],
)
def test_a_slip_in_the_chart_is_caught(tmp_path, right, wrong, complaint):
    chart = shutil.copytree(CHART, tmp_path / "chart")
    for file in chart.glob("templates/*.tpl"):
        file.write_text(file.read_text().replace(right, wrong))
    node = Node(tmp_path, render("trial", chart=chart))
    with closing(node), pytest.raises((RuntimeError, KeyError), match=complaint):
        node.start("capture")


@pytest.fixture(scope="module")
def plant(servers):  # noqa: F811
    """The cluster's own Kafka and S3."""
    servers.follower.kill()
    servers.triton.stop()
    yield servers
    servers.down(grace_s=0)


def store_keys(plant):
    return {"store-keys": dict(zip(("accessKey", "secretKey"), plant.keys, strict=True))}


def test_kserve_and_a_kafka_that_wants_certificates(plant, authority, tmp_path):  # noqa: F811
    values = {
        "prefix": "kserve",
        "kafka": {"mode": "external", "brokers": ["kafka.example.com:9094"]},
        "store": {"mode": "external", "url": f"http://{STORE}", "keysSecret": "store-keys"},
        "test": {"station": "books", "frame": BOOK},
    }
    values["kafka"]["tls"] = {"caSecret": "kafka", "clientSecret": "kafka"}
    files = zip(("ca.crt", "tls.crt", "tls.key"), (authority.ca, *authority.client), strict=True)
    secrets = store_keys(plant) | {"kafka": {key: file.read_text() for key, file in files}}
    outside = {"kafka.example.com:9094": plant.address("mutual"), STORE: plant.address("minio")}
    with closing(Node(tmp_path, render("kserve", values), secrets, outside)) as node:
        node.start("inference", "capture", "preprocess", "detect", "quality")
        node.run("publish")
        assert json.loads(node.run("test"))["data"]["kind"] == "missing"
        assert_allowed(node, ("detect", 8081), ("inference", 9000), ("quality", 9094))


@pytest.fixture(scope="module")
def node(plant, authority, tmp_path_factory):  # noqa: F811
    """Triton, and services with only their KafkaUsers' rights on a broker that enforces them."""
    values = {"prefix": "strimzi", "kafka": {"partitions": 2}, "strimzi": {"replicas": 1}}
    slow = {"deadline_ms": 150_000, "window_ms": 150_000, "hold_ms": 150_000}
    values["bridge"] = {"gates": [{"camera": "drop-box", **slow}]}
    values |= {"triton": {"target": "cpu"}, "monitoring": {"intervalS": 1}}
    release = render("strimzi", values | {"stations": {"shipped": ["hulls"]}})
    secrets = operators.apply_strimzi(release, plant.settings, authority.ca) | store_keys(plant)
    brokers = release.all("ConfigMap")["line-linewatch-settings"]["data"]["LINEWATCH_KAFKA"]
    outside = {brokers: plant.address("scram"), STORE: plant.address("minio")}
    with closing(Node(tmp_path_factory.mktemp("node"), release, secrets, outside)) as node:
        issuer = trustme.CA()
        captures = node.ip("capture"), node.ip(CAMERA)
        for name, subjects in (("capture-tls", captures), ("sender-tls", ["sender"])):
            issued = issuer.issue_cert(*subjects)
            node.secrets[name] = {
                "ca.crt": issuer.cert_pem.bytes().decode(),
                "tls.crt": issued.cert_chain_pems[0].bytes().decode(),
                "tls.key": issued.private_key_pem.bytes().decode(),
            }
        node.start("inference", *SERVICES, CAMERA, "console", "bridge")
        node.run("publish")  # so these models reach a Triton that is already running
        node.run("test")
        yield node


@pytest.fixture(scope="module")
def prometheus(node):
    prometheus = operators.Prometheus(node)
    prometheus.process.start()
    yield prometheus
    prometheus.process.kill()


@pytest.fixture(scope="module")
def settings(plant):
    return replace(plant.settings, prefix="strimzi")


@pytest.fixture(scope="module")
def sender(node, settings):
    """A client of capture, with the files that `helm test` had."""
    files = node.folder / "volumes" / "test" / "credentials"
    tls = {f"tls_{name}_file": files / f"tls_{name}" for name in ("ca", "cert", "key")}
    to = channel(node.address("capture", "grpc"), replace(settings, **tls))
    return lambda token=None: Client(to, token or (files / "token").read_text())


def test_a_frame_becomes_an_alarm_through_triton(node):
    assert json.loads(node.processes["test", "test"].log.read_text())["data"]["kind"] == "oversize"
    assert_allowed(node, ("detect", 8001), ("inference", 9000), ("test", 9093))


def test_a_station_from_the_values_is_served(node, sender, settings):
    station = Catalogue(Store(settings)).current("pellets")
    assert model_name(station.detector) == model_name(load_station("rods").detector)
    assert station.settings.measure.mm_per_px == 0.2
    assert sender().inspect(frame("pellets")).verdict != "unreadable"


def test_the_plant_can_only_read(node, settings, plant, authority):  # noqa: F811
    user = "line-linewatch-plant"
    login = {"kafka_username": user, "kafka_password": node.secrets[user]["password"]}
    theirs = replace(settings, kafka=plant.address("scram"), **login, kafka_ca_file=authority.ca)
    with broker.consumer(theirs, group_id="mes-1") as reader:
        reader.subscribe([settings.topic(topics.ALARMS)])
        assert until(lambda: reader.poll(500), "an alarm")
    with closing(broker.Sender(theirs)) as writer, pytest.raises(OutageError, match="uthoriz"):
        writer.send(topics.ALARMS, "camera", [b"{}"], {})


def test_the_runbooks_commands_work_with_the_pods_rights(node):
    assert "ok    detect" in node.execute("capture", "linewatch", "doctor")
    assert "ok    inference" in node.execute("detect", "linewatch", "doctor")
    assert "helm-test" in node.execute("capture", "linewatch", "alarms", "--no-follow")
    node.execute("capture", "linewatch", "replay", "--dead-letters")


def test_keda_can_read_each_stages_lag(node, settings):
    scalers = node.release.all("ScaledObject").values()
    triggers = [t for s in scalers for t in s["spec"]["triggers"] if t["type"] == "kafka"]
    assert len(triggers) == len(STAGES)
    for trigger in triggers:
        group, topic = trigger["metadata"]["consumerGroup"], trigger["metadata"]["topic"]
        login = operators.keda_login(node, trigger, settings)
        with broker.admin(login) as admin, broker.consumer(login) as reader:
            assert admin.describe_groups([group])[group]["members"]
            assert {part.topic for part in admin.list_group_offsets(group)[group]} <= {topic}
            assert len(reader.end_offsets(broker.partitions(reader, topic))) == 2


def test_the_plc_gets_a_verdict_from_a_cameras_pod(node):
    plc = ModbusPlc(node.release.pods["bridge"].port("modbus"), host=node.ip("bridge"))
    until(lambda: plc.read(READY), "the bridge to find the camera")
    plc.write(PART, 7)
    (node.volume(CAMERA, "folder") / "part-7.png").write_bytes(samples.black())
    assert plc.verdict(7) == Reason.UNREADABLE
    assert_allowed(node, ("bridge", 50051), ("bridge", 9093), ("console", 50051), (CAMERA, 9093))


def test_a_second_pod_does_not_get_the_camera(node):
    with pytest.raises(RuntimeError, match="another linewatch is using it"):
        node.execute(CAMERA, "linewatch", "serve", "capture", "--listen=127.0.0.1:50052")


def test_the_volumes_alone_keep_the_spool_the_place_and_the_history(node, plant, settings):
    folder, names = node.volume(CAMERA, "folder"), ["before.png", "spooled.png", "meanwhile.png"]
    password = node.secrets["line-linewatch-console"]["password"]

    def incidents():
        page = f"http://{node.address('console', 'pages')}/incidents.csv"
        return http_get(Request(page, headers=make_headers(basic_auth=f"test:{password}"))) or ""

    def spooled():
        metrics = http_get(f"http://{node.address(CAMERA, 'metrics')}/metrics")
        return "linewatch_spool_frames 1.0" in metrics

    (folder / names[0]).write_bytes(samples.black(65))
    until(lambda: names[0] in incidents(), "the first incident")
    assert node.stop("console") == [0]
    plant.minio.stop()
    (folder / names[1]).write_bytes(samples.black(66))
    until(spooled, "the frame to be spooled")
    node.processes[CAMERA, "capture"].kill()
    (folder / names[1]).unlink()
    (folder / names[2]).write_bytes(samples.black(67))
    # So that the console could not learn of the first incident again.
    forget(settings, topics.RESULTS, topics.ALARMS)
    for name in (CAMERA, "console"):
        node.wipe(name)
    plant.minio.start().wait()
    node.start(CAMERA, "console")
    until(lambda: all(name in incidents() for name in names), "all three incidents")
    with following.reader(settings, topics.RESULTS, from_start=True) as reader:
        sources = [following.json_object(each)["source"] for each in following.to_the_end(reader)]
    assert sorted(source.rpartition("/")[2] for source in sources) == sorted(names[1:])
    with following.reader(settings, topics.INCIDENTS, from_start=True) as reader:
        assert until(lambda: following.poll(reader), "an incident on its topic")


def forget(settings, *names):
    with broker.admin(settings) as admin, broker.consumer(settings) as reader:
        parts = [part for name in names for part in broker.partitions(reader, settings.topic(name))]
        admin.delete_records(reader.end_offsets(parts))


@pytest.fixture(scope="module")
def interrupted(node, sender, prometheus):
    """The ids of frames that detect had in hand when it and Triton were replaced."""
    assert node.stop("inference") == [0, 0]
    sent = {sender().submit(frame()).frame_id for _ in range(6)}
    until(lambda: prometheus.query("rate(linewatch_outages_total[5m])"), "detect to try them")
    assert node.stop("detect") == [0]
    node.start("inference", "detect")
    return sent


def test_replacing_pods_loses_no_frame(interrupted, settings):
    with following.reader(settings, topics.RESULTS, from_start=True) as reader:
        verdicts = {}

        def all_judged():
            results = map(following.json_object, following.poll(reader))
            verdicts.update((result["id"], result["verdict"]) for result in results)
            return interrupted <= verdicts.keys()

        until(all_judged, "every result")
    assert "unreadable" not in {verdicts[frame_id] for frame_id in interrupted}


@pytest.mark.usefixtures("interrupted")
def test_every_query_finds_its_series(node, sender, prometheus):
    with pytest.raises(LinewatchError, match="UNAUTHENTICATED"):
        sender("a-wrong-token").submit(frame())
    assert sender().inspect(frame(image=samples.black())).verdict == "unreadable"
    panels = [target["expr"] for panel in node.release.panels() for target in panel["targets"]]
    alerts = [rule["expr"] for group in node.release.rules()["groups"] for rule in group["rules"]]
    (scaler,) = node.release.all("ScaledObject")["line-linewatch-inference"]["spec"]["triggers"]
    wanted = {panel.replace("$__rate_interval", "10m") for panel in panels}
    for expression in alerts:
        selectors = re.findall(r"\w+\{[^}]*\}", expression)
        assert selectors
        wanted |= {f"last_over_time({selector}[10m])" for selector in selectors}

    def all_found():
        wanted.difference_update([query for query in wanted if prometheus.query(query)])
        return not wanted

    with suppress(TimeoutError):
        until(all_found, "the scrapes", 90)
    assert not wanted
    (queue_ms,) = until(lambda: prometheus.query(scaler["metadata"]["query"]), "the queue time")
    assert math.isfinite(float(queue_ms["value"][1]))
