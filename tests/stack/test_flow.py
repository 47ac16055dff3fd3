"""Frames through the four services and Triton, as a user sends them."""

import json
import subprocess

import grpc
import jsonschema
import pytest
from cloudevents.http import from_json

from linewatch import stations
from linewatch.transport.kafka import broker
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CaptureServiceStub
from tests.stack import samples
from tests.stack.line import frame
from tests.stack.local import servers
from tests.stack.local.processes import Process, until

PER_RUN = {"id", "captured_at", "sequence", "frame_id", "evidence", "objects", "alarms"}


def lasting(record):
    return {key: value for key, value in record.items() if key not in PER_RUN}


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("kind", ["hulls", "books", "filtered"])
def test_results_and_alarms_equal_those_of_inspect(line, tmp_path, kind):
    station, name, demo = kind, kind, stations.demo_frames(kind) or samples.DEMO
    if kind == "filtered":
        region = {"x_px": 100, "y_px": 50, "width_px": 400, "height_px": 300}
        preprocess = {"region": region, "steps": [{"step": "clahe"}]}
        station = samples.station_file(
            tmp_path, name, preprocess=preprocess, measure=samples.ALWAYS_FAILS
        )
    line.run("publish", station)
    (tmp_path / "black.png").write_bytes(samples.black(512))
    (tmp_path / "junk.jpg").write_bytes(b"not a picture")
    files = [*demo, tmp_path / "black.png", tmp_path / "junk.jpg"]
    line.run("inspect", *files, "--station", station, "--out", tmp_path / "out", check=False)
    sent = line.run("submit", *files, "--station", name, "--to", line.address("capture"))

    results = [line.result_of(row.split()[0]) for row in sent.stdout.splitlines()]
    expected = lines((tmp_path / "out" / "results.jsonl").read_text())
    assert {"fail", "unreadable"} <= {result["verdict"] for result in results}
    for ours, theirs in zip(results, expected, strict=True):
        assert lasting(ours) == lasting(theirs)
        assert [*map(lasting, ours["alarms"])] == [*map(lasting, theirs["alarms"])]
        for found, wanted in zip(ours["objects"], theirs["objects"], strict=True):
            assert found == pytest.approx(wanted, abs=0.5)
    events = {event["id"]: event["data"] for event in line.alarms()}
    raised = [events[alarm["id"]] for result in results for alarm in result["alarms"]]
    embedded = [event["data"] for event in lines((tmp_path / "out" / "alarms.jsonl").read_text())]
    assert [*map(lasting, raised)] == [*map(lasting, embedded)]
    for ours, theirs in zip(raised, embedded, strict=True):
        assert bool(ours["evidence"]) == bool(theirs["evidence"])
        if ours["evidence"]:
            picture = line.store.get(ours["evidence"].removeprefix(line.store.root))
            assert picture == (tmp_path / "out" / theirs["evidence"]).read_bytes()


def test_a_java_consumer_reads_alarms_that_fit_the_schema_and_cloudevents(line):
    answer = line.client().inspect(frame(image=samples.black(), tags={"batch": "B-17"}))
    arguments = line.address("kafka"), line.settings.topic("alarms"), "plant"
    reader = Process("plant", line.folder, servers.java("examples/ReadAlarms.java", *arguments))
    reader.is_ready = lambda: answer.ticket.frame_id in reader.log.read_text()
    reader.start().wait().stop()

    schema = json.loads(line.run("schema", "alarm").stdout)
    printed = [row for row in reader.log.read_text().splitlines() if row.startswith("{")]
    for row in printed:
        jsonschema.validate(json.loads(row), schema)
    (event,) = [e for e in map(from_json, printed) if e["subject"] == answer.ticket.frame_id]
    assert event.data["tags"] == {"batch": "B-17"} == json.loads(answer.result_json)["tags"]
    assert event["id"] in line.run("alarms", "--no-follow").stdout
    jsonschema.validate(
        json.loads(answer.result_json), json.loads(line.run("schema", "result").stdout)
    )


def test_a_stream_acknowledges_in_order(line):
    frames = (pb.SubmitStreamRequest(frame=frame(camera="s", source=str(n))) for n in range(3))
    tickets = [answer.ticket for answer in CaptureServiceStub(line.channel()).SubmitStream(frames)]
    assert [(t.source, t.sequence) for t in tickets] == [("0", 0), ("1", 1), ("2", 2)]
    assert [line.result_of(t.frame_id)["source"] for t in tickets] == ["0", "1", "2"]


def test_a_new_version_is_taken_up_and_rolled_back_and_a_repeat_keeps_its_own(line):
    def judged_by(station):
        def attempt():
            result = json.loads(line.client().inspect(frame("title")).result_json)
            return result["station_version"] == station.version and result

        return until(attempt, "the published version")

    old = line.publish_new("title")
    assert judged_by(old)["verdict"] == "pass"
    first = line.client().submit(frame("title", idempotency_key="part 1"))
    new = judged_by(line.publish_new("title", measure=samples.ALWAYS_FAILS))
    assert new["verdict"] == "fail"
    assert line.client().submit(frame("title", idempotency_key="part 1")) == first

    line.run("replay", first.frame_id)
    assert line.result_of(first.frame_id, verdict="fail")["station_version"] != old.version
    assert judged_by(line.publish_new("title"))["station_version"] == old.version


def test_a_key_stands_for_one_image_of_one_camera(line):
    first = line.client().submit(frame(idempotency_key="k", camera="a"))
    assert line.client().submit(frame(idempotency_key="k", camera="b")).frame_id != first.frame_id
    other = frame(image=samples.black(), idempotency_key="k", camera="a")
    with pytest.raises(grpc.RpcError) as refusal:
        CaptureServiceStub(line.channel()).Submit(pb.SubmitRequest(frame=other))
    assert refusal.value.code() == grpc.StatusCode.ALREADY_EXISTS


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"station": "hull"}, "NOT_FOUND", "Did you mean 'hulls'?"),
        ({"image": b"P5 10000 9000 255\n"}, "INVALID_ARGUMENT", "80 megapixels"),
        ({"image": 64 * 2**20 + 1}, "INVALID_ARGUMENT", "64 MiB"),
        ({"camera": "c" * 201}, "INVALID_ARGUMENT", "camera"),
        ({"tags": {str(n): "" for n in range(33)}}, "INVALID_ARGUMENT", "32 tags"),
        ({"captured_at": {"seconds": 2**60}}, "INVALID_ARGUMENT", "captured_at"),
    ],
)
def test_capture_refuses_before_it_stores(line, changes, code, words):
    if "image" in changes:
        changes = {"image": bytes(changes["image"])}
    before = line.store.keys("frames")
    with pytest.raises(grpc.RpcError) as refusal:
        CaptureServiceStub(line.channel()).Submit(pb.SubmitRequest(frame=frame(**changes)))
    assert refusal.value.code().name == code
    assert words in refusal.value.details()
    assert line.store.keys("frames") == before


def test_submit_reports_a_huge_file_and_sends_the_rest(line, tmp_path):
    (tmp_path / "1.jpg").write_bytes(bytes(70 * 2**20))
    (tmp_path / "2.png").write_bytes(samples.black())
    to = "--to", line.address("capture")
    done = line.run("submit", tmp_path, "--station", "hulls", *to, "--wait", check=False)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "unreadable")
    assert "Refused" in done.stderr


def test_names_stay_text(line):
    name = "../../é <b>\n%2F"
    line.publish_new(name, measure=samples.ALWAYS_FAILS)
    result = json.loads(line.client().inspect(frame(name, camera=name, source=name)).result_json)
    assert result["station"] == result["camera"] == result["source"] == name
    keys = [key for top in ("frames", "evidence", "names") for key in line.store.keys(top)]
    assert any(result["id"] in key for key in keys)
    assert not any("é" in key or ".." in key for key in keys)


def test_20000_objects_get_through_default_message_limits(line):
    line.publish_new("calibrated", measure={"mm_per_px": 1.2345})
    answer = line.client().inspect(frame("calibrated", source="crowd 20000"))
    assert len(json.loads(answer.result_json)["objects"]) == 20_000


def test_a_result_too_large_for_the_broker_alarms(line):
    answer = line.client().inspect(frame(source="crowd 100000"))
    assert answer.verdict == "unreadable"
    assert "size limit" in answer.result_json


def test_only_frames_that_alarm_are_kept_long(line):
    line.publish_new("lenient")
    passed = line.client().inspect(frame("lenient")).ticket.frame_id
    failed = line.client().inspect(frame(image=samples.black())).ticket.frame_id
    line.settle()
    kept = line.store.keys("evidence")
    assert f"evidence/{failed}/image" in kept
    assert not any(passed in key for key in kept)
    assert line.store.keys(f"frames/{passed}") == [
        f"frames/{passed}/{n}" for n in ("image", "ticket")
    ]
    rules = line.store._client.get_bucket_lifecycle("linewatch").rules
    days = {rule.rule_filter.prefix: rule.expiration.days for rule in rules}
    assert [days[f"{line.store.root}{top}/"] for top in ("frames", "evidence")] == [3, 90]


def test_topics_have_the_stated_partitions_and_retention(line):
    from kafka.admin import ConfigResource

    topic = line.settings.topic("alarms")
    with broker.admin(line.settings) as admin:
        assert len(admin.describe_topics([topic])[0]["partitions"]) == 2
        configs = admin.describe_configs([ConfigResource("topic", topic)])
    assert configs["topic"][topic]["retention.ms"]["value"] == str(90 * 86_400_000)


def test_metrics_and_logs_tell_of_a_frame(line):
    before = line.metric("measure", "linewatch_verdicts_total", verdict="unreadable")
    frame_id = line.client().inspect(frame(image=samples.black())).ticket.frame_id
    line.settle()
    assert line.metric("measure", "linewatch_verdicts_total", verdict="unreadable") == before + 1
    assert line.metric("measure", "linewatch_verdict_age_seconds_sum") > 0
    assert line.metric("preprocess", "linewatch_stage_seconds_count") > 0
    assert line.metric("capture", "linewatch_frames_total") > 0
    told = [entry["message"] for entry in line.log("measure") if entry.get("frame_id") == frame_id]
    assert "Verdict: unreadable" in told


def test_grpcurl_takes_a_frame_through_each_stage(line):
    from base64 import b64encode

    from tests.stack.local.fetch import tool

    def call(service, method, request):
        command = [tool("grpcurl"), "-plaintext", "-d", "@", line.address(service), method]
        return json.loads(subprocess.check_output(command, input=json.dumps(request), text=True))

    image = {"data": b64encode(samples.crop()).decode()}
    answer = {"work": {"ticket": {"station": "hulls"}, "image": image}}
    for stage in ("preprocess", "detect", "measure"):
        assert call(stage, "grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}
        answer = call(stage, "linewatch.v1.StageService/Process", answer)
    request = {"frame": {"station": "hulls", "image": image["data"]}}
    queued = call("capture", "linewatch.v1.CaptureService/Inspect", request)
    objects = json.loads(answer["result_json"])["objects"]
    assert objects
    assert objects == json.loads(queued["result_json"])["objects"]


def test_doctor_finds_nothing_wrong(line):
    assert "WRONG" not in line.run("doctor").stdout
