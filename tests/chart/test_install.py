"""Each example through its life on a real API server, at the restricted Pod Security level."""

import json
import os
from contextlib import closing

import pytest

from tests.chart.control_plane import ControlPlane
from tests.chart.reference import CHART
from tests.chart.rendering import EXAMPLES, RELEASE, Release
from tests.stack.local.processes import until

CRDS = CHART.parents[2] / "shared" / "crds"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not CRDS.is_dir() and not os.environ.get("CI"):
        pytest.skip(f"The CRDs of KEDA, KServe, Strimzi and Prometheus are not in {CRDS}.")
    with closing(ControlPlane(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.start()
        made = cluster.kubectl("create", "--validate=false", "--output=name", "--filename", CRDS)
        names = {line.partition("/")[2] for line in made.stdout.split()}

        def served():  # `kubectl wait` fails on a CRD that has no status yet
            return cluster.kubectl("api-resources", "--output=name", check=False).stdout.split()

        until(lambda: names <= set(served()), "the CRDs to be served")
        yield cluster


def restricted(cluster, name):
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("warn", "enforce")}
    namespace = {"apiVersion": "v1", "kind": "Namespace"}
    namespace["metadata"] = {"name": name, "labels": labels}
    cluster.kubectl("create", "--validate=false", "--filename=-", input=json.dumps(namespace))
    return f"--namespace={name}"


def check(cluster, namespace, resources):
    """Fails on an invalid or unknown field, and on any warning."""
    options = "--server-side", "--force-conflicts", "--dry-run=server", "--warnings-as-errors"
    text = "\n".join(map(json.dumps, resources))
    cluster.kubectl("apply", namespace, *options, "--filename=-", input=text)


@pytest.mark.parametrize("example", EXAMPLES)
def test_install_upgrade_roll_back_and_uninstall(cluster, example):
    namespace = restricted(cluster, example)

    def helm(verb, *arguments):
        done = cluster.helm(verb, RELEASE, *arguments, namespace)
        assert not done.stderr
        return done.stdout

    def live(kinds):
        found = cluster.kubectl("get", kinds, namespace, "--output=json").stdout
        return [
            item for item in json.loads(found)["items"] if item.get("type") != "helm.sh/release.v1"
        ]

    def state():
        items = live("deployments,statefulsets,secrets,jobs")
        return {
            kind: {
                i["metadata"]["name"]: i.get("data") or i["spec"]
                for i in items
                if i["kind"] == kind
            }
            for kind in ("Deployment", "StatefulSet", "Secret", "Job")
        }

    values = CHART, f"--values={EXAMPLES[example]}"
    installed = json.loads(helm("install", *values, "--output=json"))
    assert "linewatch doctor" in installed["info"]["notes"]
    hooks = [hook["manifest"] for hook in installed.get("hooks", ())]
    release = Release("\n---\n".join([installed["manifest"], *hooks]))
    served = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod.owner}, "spec": pod.spec}
        for pod in release.pods.values()
        if pod.kind == "InferenceService"
    ]
    check(cluster, namespace, release.resources + served)
    first = state()

    helm("upgrade", *values, "--set=settings.logLevel=debug")
    second = state()
    assert second["Secret"] == first["Secret"]
    assert not second["Job"].keys() & first["Job"].keys()
    for pod in release.pods.values():
        if pod.kind in {"Deployment", "StatefulSet"}:
            rolled = second[pod.kind][pod.owner] != first[pod.kind][pod.owner]
            assert rolled == (pod.name not in {"kafka", "store"})

    helm("rollback", "1")
    third = state()
    assert all(third[kind] == first[kind] for kind in ("Secret", "Deployment", "StatefulSet"))
    assert third["Job"].keys() == first["Job"].keys()

    helm("uninstall")
    kinds = {resource["kind"] for resource in release.resources}
    left = live(",".join(kinds))
    claims = {item["metadata"]["name"] for item in left if item["kind"] == "PersistentVolumeClaim"}
    assert claims == {name for name in first["StatefulSet"] if not name.endswith("-bridge")}
    others = {item["kind"] for item in left} - {"PersistentVolumeClaim"}
    assert others == kinds & {"Kafka", "KafkaNodePool", "KafkaTopic"}


def test_the_check_can_fail(cluster):
    namespace = restricted(cluster, "faulty")
    arguments = "template", RELEASE, CHART, namespace, f"--values={EXAMPLES['production']}"
    release = Release(cluster.helm(*arguments).stdout)
    deployment = release.all("Deployment")["line-linewatch-detect"]
    del deployment["spec"]["template"]["spec"]["securityContext"]
    scaler = release.all("ScaledObject")["line-linewatch-detect"]
    scaler["spec"]["maxReplicas"] = 3
    for resource, complaint in ((deployment, "PodSecurity"), (scaler, "maxReplicas")):
        with pytest.raises(RuntimeError, match=complaint):
            check(cluster, namespace, [resource])
