"""The values: their reference, their schema, and those that contradict each other."""

import pytest
import yaml

from linewatch import stations
from linewatch.transport.settings import Settings, variable
from tests.chart import reference, tools
from tests.chart.reference import CHART
from tests.chart.rendering import EXAMPLES, render


@pytest.mark.parametrize("name", reference.FILES)
def test_the_generated_files_are_current(name):
    assert (CHART / name).read_text() == reference.FILES[name](), "python -m tests.chart.reference"


def test_the_examples_change_every_value():
    examples = [yaml.safe_load(file.read_text()) for file in EXAMPLES.values()]
    untouched = [
        ".".join(path)
        for path, default, *_ in reference.values()
        if all(reference.lookup(example, path, default) == default for example in examples)
    ]
    assert not untouched


def test_the_defaults_are_those_of_the_services():
    release = render("production")
    data = release.all("ConfigMap")["line-linewatch-settings"]["data"]
    defaults = {variable(name): value for name, value in vars(Settings()).items()}
    numbers = {name: int(value) for name, value in data.items() if value.isdigit()}
    assert len(numbers) > 5
    assert numbers.items() <= defaults.items()
    assert sorted(release.pods["publish"].containers[0]["command"][2:]) == stations.names()


def test_helm_lint():
    tools.run("helm", "lint", "--strict", CHART, f"--values={EXAMPLES['production']}")


def test_a_large_number_stays_whole():
    settings = render("tuned").all("ConfigMap")["hall-2-settings"]["data"]
    assert settings["LINEWATCH_MAX_BACKLOG"] == "1000000"


def test_a_changed_station_is_published_again():
    changed = {"stations": {"custom": {"pellets": {"measure": {"mm_per_px": 0.3}}}}}
    assert render("strimzi").all("Job").keys() != render("strimzi", changed).all("Job").keys()


def test_gitops_renders_nothing_at_random():
    assert not render("gitops").all("Secret")


def test_a_services_pod_overrides_the_shared_one():
    values = {"stages": {"detect": {"pod": {"user": 0, "spreadOver": [], "labels": {"a": "b"}}}}}
    pods = render("tuned", values).pods
    assert pods["detect"].labels.items() >= {"a": "b", "team": "quality"}.items()
    assert "topologySpreadConstraints" not in pods["detect"].spec
    assert "runAsUser" not in pods["detect"].spec["securityContext"]
    assert pods["measure"].spec["securityContext"]["runAsUser"] == 20002


@pytest.mark.parametrize(
    ("example", "values", "sentences"),
    [
        (None, "{}", ["Set kafka.brokers", "Set store.url", "either store.keysSecret or"]),
        (
            "production",
            "{kafka: {mode: trial}, store: {mode: trial}, inference: cpu}",
            ["need kafka.mode: external", "need store.mode: external", "is for scaling Triton"],
        ),
        (
            "production",
            "{kafka: {tls: {enabled: false}, sasl: {username: ''}}, monitoring: {enabled: false},"
            " store: {url: 'http://s3.example.com', identity: true}}",
            ["enabled is false", "both kafka.sasl", "starts with https", "either store.keysSecret"],
        ),
        (
            "trial",
            "{capture: {service: {type: NodePort}, tls: {mutual: true}},"
            " retention: {frameDays: 99}}",
            ["in the clear", "camerasFrom", "mutual needs", "test.clientSecret", "evidenceDays"],
        ),
        (
            "kserve",
            "{stages: {detect: {maxReplicas: 5}, measure: {resources: {requests: {cpu: null}}}},"
            " kserve: {replicas: 7}}",
            ["more replicas than the 4", "scales measure on its CPU", "replicas of inference"],
        ),
        (
            "trial",
            "{stations: {custom: {hulls: {name: other, detect: {}}}}}",
            ["in both stations.shipped", "another name"],
        ),
        (
            "line",
            "{cameras: {twin: {source: 'rtsp://admin@gatherer.example.com/live', station: a},"
            " open: {source: 'rtsp://me:word@a.example.com', station: a},"
            " usb: {source: 'usb:0', station: a}, bare: {source: 'watch:/mnt/camera', station: a},"
            " a-key-that-is-far-too-long-for-a-pod: {source: 'http://b.example.com', station: a,"
            " passwordSecret: b}, zed: {name: table, source: 'http://c.example.com', station: a}}}",
            [
                *("twin has the name or the source", "zed has the name", "open has a password"),
                *("cameras.usb must be", "cameras.bare must be", "needs a user", "too long"),
            ],
        ),
        (
            "line",
            "{networkPolicy: {consoleFrom: [], plcFrom: []}, console: {service: {type: NodePort}},"
            " bridge: {gates: [{camera: typo}], mqtt: {username: '', tls: {caSecret: a}}},"
            " capture: {tls: {secret: a, mutual: true}}}",
            [
                *("consoleFrom", "plcFrom", "console.tlsSecret", "camera typo", "mqtt.username"),
                *("mqtt.tls.enabled is false", "capture.tls.clientSecret"),
            ],
        ),
        ("strimzi", "{bridge: {modbus: {enabled: false}}}", ["or bridge.mqtt.broker"]),
        (
            "line",
            "{cameras: {gatherer: {trigger: signl, staton: a}}, bridge: {gates: [{deadline: 1}]}}",
            ["/trigger", "staton", "'deadline'"],
        ),
        ("strimzi", "{fullnameOverride: inspection-of-north-hall}", ["would be too long"]),
        ("production", "{monitoring: {alerts: {disabled: [Typo]}}}", ["names Typo"]),
        (
            "trial",
            "{inferense: cpu, inference: gpu, stages: {detect: {worker: 1}, detcet: {}},"
            " kafka: {partitions: 0}, triton: {pod: {nodeSelectr: {}}}}",
            ["inferense", "/inference", "worker", "detcet", "partitions", "nodeSelectr"],
        ),
    ],
)
def test_bad_values_are_refused(example, values, sentences):
    with pytest.raises(RuntimeError) as refusal:
        render(example, yaml.safe_load(values))
    assert [sentence for sentence in sentences if sentence not in str(refusal.value)] == []
