"""Probes, draining, push-back, traces and doctor."""

import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CaptureServiceStub
from tests.stack import altered, samples
from tests.stack.line import frame
from tests.stack.local.processes import Process, until
from tests.stack.local.stack import LINEWATCH, free_port, start

OBEDIENT = altered.program("obey-source")


def test_slow_work_keeps_its_place_in_the_group_and_is_drained_on_sigterm(empty):
    service = empty.service("all", program=OBEDIENT, drain_s=120).start().wait()
    gate = empty.folder / "gate"
    slow = empty.client("all").submit(frame(source=f"await {gate}")).frame_id
    until(gate.with_suffix(".began").exists, "the work to begin")
    assert empty.client("all").inspect(frame()).verdict  # it overtakes the slow frame
    time.sleep(empty.settings.session_timeout_s + 2)
    assert empty.waiting()["detect"] >= 1
    assert empty.metric("all", "linewatch_lag_frames", service="detect") >= 1

    service.running().terminate()
    until(lambda: empty.probe("all", "readyz") is None, "readiness to fail")
    assert service.running()
    gate.touch()
    assert service.child.wait(120) == 0
    assert empty.waiting()["detect"] == 0
    forwarded = [pb.Work.FromString(m.value).ticket.frame_id for m in empty.messages("measure")]
    assert forwarded.count(slow) == 1


def test_liveness_fails_when_work_hangs(empty):
    empty.service("all", program=OBEDIENT, stuck_after_s=3).start().wait()
    until(lambda: empty.probe("all", "livez") is not None, "liveness")
    empty.client("all").submit(frame(source="hang"))
    until(lambda: empty.probe("all", "livez") is None, "liveness to fail")


def test_an_outage_is_waited_out_alive(empty):
    nowhere = f"127.0.0.1:{free_port()}"
    service = empty.service("all", inference=nowhere, stuck_after_s=5).start().wait()
    frame_id = empty.client("all").submit(frame()).frame_id
    # By the back-off, this many attempts take longer than a step may.
    until(lambda: empty.metric("all", "linewatch_outages_total") >= 7, "retries")
    until(lambda: empty.probe("all", "livez") is not None, "liveness", 20)
    assert not empty.dead_letters()
    service.stop()
    empty.service("all", inference="").start()
    assert empty.result_of(frame_id)["objects"]


def test_without_kafka_a_service_is_alive_and_not_ready(empty):
    service = empty.service("measure", kafka=f"127.0.0.1:{free_port()}").start()
    until(lambda: "Waiting for Kafka" in service.log.read_text(), "the log")
    assert (empty.probe("measure", "livez"), empty.probe("measure", "readyz")) == ("", None)
    assert service.stop() == 0


def test_capture_pushes_back_with_flat_memory_and_submit_waits(empty):
    capture = empty.service("capture", max_backlog=5).start().wait()
    stub = CaptureServiceStub(empty.channel())
    request = pb.SubmitRequest(frame=frame(image=samples.crop() + bytes(2**20)))

    def offer(count):
        def code(_):
            return stub.Submit.future(request).code().name

        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(code, range(count)))

    codes = offer(100)
    memory = capture.running().memory_info().rss
    codes += offer(300)
    assert set(codes) == {"OK", "RESOURCE_EXHAUSTED"}
    assert 5 <= codes.count("OK") <= 5 + 4  # those in hand during a count can be missed
    assert capture.running().memory_info().rss - memory < 60 * 2**20

    command = [*LINEWATCH, "submit", samples.DEMO[0], "--station", "hulls", "--to"]
    submit = Process("submit", empty.folder, [*command, empty.address("capture")]).start()
    until(lambda: "frames are waiting" in submit.log.read_text(), "submit to be told to wait")
    start(*map(empty.service, ("preprocess", "detect", "measure")))
    assert submit.child.wait(180) == 0


def test_one_trace_follows_a_frame_across_kafka(empty):
    spans = []

    class Collector(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):  # noqa: N802
            scopes = (scope for each in request.resource_spans for scope in each.scope_spans)
            spans.extend(span for scope in scopes for span in scope.spans)
            return trace_service_pb2.ExportTraceServiceResponse()

    collector = grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Collector(), collector)
    collector.add_insecure_port(empty.address("collector"))
    collector.start()
    service = empty.service("all", otlp_url=f"http://{empty.address('collector')}").start().wait()
    empty.client("all").inspect(frame())
    service.stop()
    collector.stop(0)

    chain = [{s.name: s for s in spans}[n] for n in ("capture", "preprocess", "detect", "measure")]
    assert len({span.trace_id for span in chain}) == 1
    assert [span.parent_span_id for span in chain[1:]] == [span.span_id for span in chain[:-1]]


def test_doctor_names_what_is_wrong_and_what_to_do(empty):
    def wrong(**settings):
        done = empty.run("doctor", check=False, **settings)
        assert done.returncode == 1
        rows = (row.split(maxsplit=2) for row in done.stdout.splitlines())
        return {subject: text for state, subject, text in rows if state == "WRONG"}

    nowhere = f"127.0.0.1:{free_port()}"
    found = wrong(kafka=nowhere, s3_secret_key="wrong-secret")
    assert found.keys() == {"Kafka", "store"}
    assert "correct its address" in found["Kafka"]
    assert "LINEWATCH_S3_SECRET_KEY" in found["store"]
    found = wrong(inference=nowhere)
    assert found.keys() == {"topics", "retention", "inference"}
    empty.service("capture").start().wait()
    assert "linewatch serve detect" in wrong()["detect"]
