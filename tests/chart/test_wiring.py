"""In each example, what one resource names is there in another."""

import re
from collections import defaultdict

import pytest

from linewatch.transport.kafka import topics
from linewatch.transport.settings import Settings, variable
from linewatch.transport.stages import STAGES
from tests.chart.policies import End, allows, far_end
from tests.chart.rendering import EXAMPLES, NAMESPACE, render

every_example = pytest.mark.parametrize("example", EXAMPLES)
GUARDED = [example for example in EXAMPLES if example != "gitops"]
_ADDRESS = re.compile(r"(?:(https?|rtsp)://(?:\w+@)?)?([a-z][\w.-]+\.(?:svc|com))(?::(\d+))?")
# The settings that each command connects with.
_USED = {"serve": "KAFKA S3_URL OTLP_URL INFERENCE CAPTURES", "model": "S3_URL OTLP_URL"}
_USED |= {"-c": "KAFKA", "bridge": "KAFKA"}


def environment(release, container):
    return release.environment(container, defaultdict(lambda: defaultdict(str)))


def ours(pod):
    return [container for container in pod.containers if "envFrom" in container]


def calls(release, pod):
    for container in ours(pod):
        command, variables = container["command"], environment(release, container)
        used = _USED.get(command[-1]) or _USED.get(command[1], "S3_URL")
        texts = [variables.get(f"LINEWATCH_{name}", "") for name in used.split()]
        texts += [release.own_file(pod), *container.get("args", [])]
        for scheme, host, port in _ADDRESS.findall(" ".join(texts)):
            yield f"{host}:{port or {'http': 80, 'https': 443, 'rtsp': 554}[scheme]}"


@every_example
def test_every_service_and_budget_selects_a_pod_and_its_port(example):
    release = render(example)
    for service in release.all("Service").values():
        assert (pods := release.selected(service["spec"]["selector"]))
        assert all(
            pod.port(port["targetPort"]) for pod in pods for port in service["spec"]["ports"]
        )
    budgets = [budget["spec"]["selector"] for budget in release.all("PodDisruptionBudget").values()]
    covered = {pod.name for budget in budgets for pod in release.selected(budget["matchLabels"])}
    assert covered == release.pods.keys() - {"kafka", "store", "publish", "test"}


@every_example
def test_every_pod_is_safe_and_every_variable_a_setting(example):
    release = render(example)
    known = {variable(name) + suffix for name in vars(Settings()) for suffix in ("", "_FILE")}
    assert {"capture", *STAGES} <= release.pods.keys()
    for pod in release.pods.values():
        assert pod.spec["automountServiceAccountToken"] is False
        assert pod.spec["serviceAccountName"] in release.all("ServiceAccount")
        for container in pod.containers:
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert container["resources"]["requests"].keys() >= {"cpu", "memory"}
        for container in ours(pod):
            variables = environment(release, container)
            assert {name for name in variables if name.startswith("LINEWATCH")} <= known
            hook = container.get("lifecycle", {}).get("preStop", {"sleep": {"seconds": 0}})
            needed_s = hook["sleep"]["seconds"] + int(variables["LINEWATCH_DRAIN_S"]) + 5
            assert pod.spec["terminationGracePeriodSeconds"] >= needed_s


@pytest.mark.parametrize("example", GUARDED)
def test_the_policies_allow_each_call_and_no_other_between_pods(example):
    release = render(example)
    for pod in release.pods.values():
        source = End(pod.labels)
        wanted = [far_end(release, address) for address in calls(release, pod)]
        assert wanted or pod.name in {"kafka", "store"}
        assert all(allows(release, source, *target) for target in wanted), pod.name
        assert allows(release, source, End(namespace="kube-system"), 53)
        assert not allows(release, source, End(ip="192.0.2.1"), 22)
        for other in release.pods.values():
            for port in other.spec["containers"][0].get("ports", ()):
                target = End(other.labels), port["containerPort"]
                assert allows(release, source, *target) == (target in wanted)
                assert not allows(release, End(namespace="elsewhere"), *target)


def test_cameras_prometheus_keda_and_the_plant_get_in():
    release = render("strimzi")
    broker = far_end(release, f"line-linewatch-kafka-kafka-bootstrap.{NAMESPACE}.svc:9093")
    for namespace, allowed in (("mes", True), ("autoscaling", True), ("elsewhere", False)):
        assert allows(release, End(namespace=namespace), *broker) == allowed
    assert allows(release, End(), End(release.pods["capture"].labels), 50051)
    for pod in release.selected({"linewatch/metrics": "true"}):
        assert allows(release, End(namespace="monitoring"), End(pod.labels), pod.port("metrics"))
    closed = render("strimzi", {"networkPolicy": {"metricsFrom": []}})
    assert not allows(closed, End(namespace="monitoring"), End(closed.pods["detect"].labels), 9464)


@every_example
def test_every_scaler_names_a_real_deployment_topic_and_group(example):
    release = render(example)
    variables = environment(release, release.pods["capture"].containers[0])
    settings = Settings(prefix=variables["LINEWATCH_PREFIX"])
    owners = {pod.owner: pod for pod in release.pods.values()}
    scaled = set()
    for scaler in (release.all("ScaledObject") | release.all("HorizontalPodAutoscaler")).values():
        spec = scaler["spec"]
        scaled.add((pod := owners[spec["scaleTargetRef"]["name"]]).owner)
        for metric in spec.get("metrics", ()):
            assert metric["containerResource"]["container"] == pod.spec["containers"][0]["name"]
        if pod.name not in STAGES:
            continue
        most = spec.get("maxReplicaCount") or spec["maxReplicas"]
        assert most <= int(variables["LINEWATCH_PARTITIONS"])
        for trigger in spec.get("triggers", ()):
            metadata = trigger["metadata"]
            assert metadata["topic"] == metadata["consumerGroup"] == settings.topic(pod.name)
            assert metadata["bootstrapServers"] == variables["LINEWATCH_KAFKA"]
    # An upgrade would otherwise reset what the scaler had chosen.
    assert scaled == {
        n for n, d in release.all("Deployment").items() if "replicas" not in d["spec"]
    }


def test_strimzis_topics_are_those_that_the_services_would_make():
    specs = [topic["spec"] for topic in render("strimzi").all("KafkaTopic").values()]
    days = {spec["topicName"]: int(spec["config"]["retention.ms"]) / 86_400_000 for spec in specs}
    assert days == topics.retention_days(Settings())
    brokers = render("strimzi").only("Kafka")["spec"]["kafka"]["config"]
    assert int(brokers["offsets.retention.minutes"]) == max(days.values()) * 24 * 60


def test_triton_asks_for_a_gpu_and_detect_sees_each_of_its_pods():
    release = render("production")
    triton = release.pods["inference"].spec
    assert triton["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert [each["key"] for each in triton["tolerations"]] == ["nvidia.com/gpu"]
    assert release.all("Service")["line-linewatch-inference"]["spec"]["clusterIP"] == "None"
