"""The cameras, the console and the bridge, as they are rendered."""

import json

import pytest

from linewatch.bridge.bridge_file import GateSettings
from linewatch.capture.camera_file import cameras_of
from tests.chart.policies import End, allows
from tests.chart.rendering import POD_NAME, render


def owners(release):
    files = {pod: release.own_file(release.pods[pod]) for pod in release.pods if pod != "bridge"}
    return [
        (camera.name, release.pods[pod])
        for pod, text in files.items()
        for camera in (cameras_of(json.loads(text), pod) if text else ())
    ]


@pytest.mark.parametrize("mode", ["hpa", "keda"])
def test_each_camera_has_one_owner_however_the_rest_is_scaled(mode):
    release = render("line", {"capture": {"replicas": 3}, "autoscaling": {"mode": mode}})
    assert sorted(name for name, _ in owners(release)) == ["gatherer", "table"]
    scalers = release.all("ScaledObject") | release.all("HorizontalPodAutoscaler")
    for _, pod in owners(release):
        spec = release.all("StatefulSet")[pod.owner]["spec"]
        assert (spec["replicas"], spec.get("volumeClaimTemplates")) == (1, None)
        assert release.all("Service")[pod.owner]["spec"]["selector"][POD_NAME] == f"{pod.owner}-0"
        assert pod.owner not in scalers


def test_a_new_or_changed_camera_restarts_no_other_and_not_the_bridge():
    changes = {
        "table": {"station": "rods"},
        "a": {"source": "http://a.example.com", "station": "b"},
    }
    before, after = render("line").pods, render("line", {"cameras": changes}).pods
    changed = {name for name in after if before.get(name) != after[name]}
    assert changed == {"camera-a", "camera-table", "console"}


def test_a_cameras_name_and_tags_stay_text():
    odd = {"name": 'Linie "2": {{ $x }} # ü', "tags": {"no": "007\n"}}
    release = render("line", {"cameras": {"table": odd}})
    (camera,) = cameras_of(json.loads(release.own_file(release.pods["camera-table"])), "table")
    assert (camera.name, camera.tags) == (odd["name"], odd["tags"])


def test_the_gates_reach_the_bridge_with_their_cameras_address():
    release = render("line")
    file = json.loads(release.own_file(release.pods["bridge"]))
    assert [GateSettings(**gate).deadline_ms for gate in file["gates"]] == [400]
    assert [release.endpoints()[each][0].name for each in file["captures"]] == ["camera-gatherer"]


def test_only_the_plc_and_the_ingress_controller_get_in():
    release = render("line")
    bridge, console = (End(release.pods[name].labels) for name in ("bridge", "console"))
    plc, controller = End(ip="192.0.2.10"), End(namespace="traefik")
    for source in (plc, controller, End(ip="192.0.2.11"), End()):
        assert allows(release, source, bridge, 5020) == (source is plc)
        assert allows(release, source, console, 8080) == (source is controller)
    (path,) = release.only("Ingress")["spec"]["rules"][0]["http"]["paths"]
    backend = path["backend"]["service"]
    (port,) = release.all("Service")[backend["name"]]["spec"]["ports"]
    assert port["name"] == backend["port"]["name"]


def test_an_upgrade_that_reuses_values_without_these_keys_changes_nothing():
    absent = dict.fromkeys(("cameras", "cameraPods", "console", "bridge"))
    absent["capture"] = {"atTheLine": None, "tls": {"clientSecret": None}}
    assert render("gitops", absent).resources == render("gitops").resources
    assert not render("gitops").all("PersistentVolumeClaim")
