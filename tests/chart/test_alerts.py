"""promtool plays each alert a history in which it must fire, and one in which it must not."""

import json

import pytest

from linewatch.transport.stages import STAGES
from tests.chart import tools
from tests.chart.reference import CHART
from tests.chart.rendering import NAMESPACE, RELEASE, render

OURS = f'namespace="{NAMESPACE}",job="line-linewatch-metrics"'
RUNBOOK = CHART.parents[1] / "docs" / "runbook.md"


def series(metric, values, **labels):
    own = "".join(f',{name}="{value}"' for name, value in labels.items())
    return {"series": f"{metric}{{{OURS}{own}}}", "values": values}


def frames(values):
    return [series("linewatch_frames_total", values, service="capture")]


def pods(detect):
    others = dict.fromkeys(("capture", "console", "inference", *STAGES), "1x30") | {
        "detect": detect
    }
    return [series("up", v, app_kubernetes_io_component=name) for name, v in others.items()]


def lag(values):
    return [series("linewatch_lag_frames", values, service="detect")]


def dead_letters(values):
    return [series("linewatch_dead_letters_total", values, service="detect")]


def verdicts(unreadable):
    steps = {"unreadable": unreadable, "pass": 100 - unreadable}.items()
    name = "linewatch_verdicts_total"
    return [series(name, f"0+{step}x30", station="hulls", verdict=v) for v, step in steps]


def ages(late):
    steps = {"0.5": 900, "1.0": 1000 - late, "2.5": 1000, "+Inf": 1000}.items()
    name = "linewatch_verdict_age_seconds_bucket"
    return [series(name, f"0+{step}x30", station="hulls", le=le) for le, step in steps]


def outages(values):
    return [series("linewatch_outages_total", values, dependency="Kafka")]


def fault(cause, values):
    return [series("linewatch_camera_fault", values, camera="belt", cause=cause)]


def spool(values, limit="100x30"):
    pod = {"app_kubernetes_io_component": "camera-belt"}
    sizes = {"linewatch_spool_bytes": values, "linewatch_spool_limit_bytes": limit}
    return [series(name, each, **pod) for name, each in sizes.items()]


def parts(reason, values):
    return [series("linewatch_gate_parts_total", values, camera="belt", reason=reason)]


# The labels and summary at minute 20, the histories that fire it, and those that do not.
CASES = {
    "LinewatchNoFrames": (
        {"severity": "critical"},
        "No frame has arrived for 10 minutes.",
        [frames("0+60x5 300x25")],
        [frames("0+60x30"), frames("0+60x15 900x15")],
    ),
    "LinewatchCameraSilent": (
        {"severity": "critical", "camera": "belt"},
        "The camera belt sends no pictures.",
        [fault("silent", "0x18 1x12"), fault("silent", "1x30")],
        [fault("silent", "1x10 0x20"), fault("silent", "0x19 1 0x9"), fault("covered", "1x30")],
    ),
    "LinewatchCameraImpaired": (
        {"severity": "critical", "camera": "belt", "cause": "frozen"},
        "The camera belt is frozen.",
        [fault("frozen", "0x18 1x12")],
        [fault("frozen", "1x10 0x20"), fault("silent", "1x30")],
    ),
    "LinewatchSpoolFilling": (
        {"severity": "warning", "app_kubernetes_io_component": "camera-belt"},
        "The spool of camera-belt is over half full.",
        [spool("0+3x30")],
        [spool("0+2x30"), spool("0x30", limit="0x30")],
    ),
    "LinewatchPartsUnjudged": (
        {"severity": "warning", "camera": "belt", "reason": "late"},
        "Parts at belt are rejected unjudged, as late.",
        [parts("late", "0x18 3x12")],
        [parts("late", "0x18 1x12"), parts("late", "0 9x29"), parts("fail", "0+9x30")],
    ),
    "LinewatchServiceDown": (
        {"severity": "critical", "service": "detect"},
        "No pod of detect answers.",
        [pods("1x10 0x20"), pods("1x5 stale")],
        [pods("1x30"), pods("1x18 0 0 1x10")],
    ),
    "LinewatchLagGrowing": (
        {"severity": "warning", "service": "detect"},
        "Frames wait for detect, which is not catching up.",
        [lag("0+20x30"), lag("0+200x5 1000x25")],
        [lag("20x30"), lag("0x10 1000-80x12")],
    ),
    "LinewatchDeadLetters": (
        {"severity": "warning", "service": "detect"},
        "The detect stage has given up on a frame.",
        [dead_letters("0x15 1x15")],
        [dead_letters("0x30"), dead_letters("0 1x29")],
    ),
    "LinewatchUnreadableFrames": (
        {"severity": "critical", "station": "hulls"},
        "Over 5% of the frames of hulls cannot be judged.",
        [verdicts(6), verdicts(100)],
        [verdicts(4)],
    ),
    "LinewatchSlowVerdicts": (
        {"severity": "warning", "station": "hulls"},
        "Over 1% of the verdicts of hulls take more than 1 s.",
        [ages(20)],
        [ages(5)],
    ),
    "LinewatchDependencyDown": (
        {"severity": "critical", "dependency": "Kafka"},
        "Frames are waiting for Kafka.",
        [outages("0+30x30")],
        [outages("0x18 9x12")],
    ),
}


@pytest.fixture
def rules(tmp_path):
    (file := tmp_path / "rules.yml").write_text(json.dumps(render("production").rules()))
    return file


def test_each_alert_is_valid_tested_and_in_the_runbook(rules):
    tools.run("promtool", "check", "rules", rules)
    (group,) = render("production").rules()["groups"]
    assert {rule["alert"] for rule in group["rules"]} == CASES.keys()
    assert all(f"\n## {name}\n" in RUNBOOK.read_text() for name in CASES)


@pytest.mark.parametrize("name", CASES)
def test_an_alert_fires_only_when_it_should(rules, name):
    labels, summary, bad, good = CASES[name]
    alert = {
        "exp_labels": labels | {"namespace": NAMESPACE, "release": RELEASE},
        "exp_annotations": {"summary": summary, "runbook_url": f"docs/runbook.md#{name.lower()}"},
    }
    tests = [
        {
            "interval": "1m",
            "input_series": history,
            "alert_rule_test": [{"eval_time": "20m", "alertname": name, "exp_alerts": expected}],
        }
        for histories, expected in ((bad, [alert]), (good, []))
        for history in histories
    ]
    file = rules.with_name("tests.yml")
    file.write_text(json.dumps({"rule_files": [str(rules)], "tests": tests}))
    tools.run("promtool", "test", "rules", file)
