"""Each gRPC call, each backend, and the way through Kafka, on small, usual and large frames."""

import json
import time
from functools import partial

import cv2
import numpy as np
import zstandard

from linewatch import demo_frames
from linewatch.transport.stages import route
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import StageServiceStub
from tests.benchmarks.inputs import photo
from tests.stack.line import frame
from tests.stack.local.stack import start

BACKENDS = "in process", "Triton", "KServe"
COLUMNS = (
    *("frame", "verdict", "objects", "Submit", "preprocess"),
    *(f"detect, {backend}" for backend in BACKENDS),
    *("measure or quality", "through Kafka", "result, kB", "in Kafka, kB"),
)


def book(width_px):
    image = cv2.imread(str(demo_frames("books")[1]), cv2.IMREAD_GRAYSCALE)
    factor = width_px / image.shape[1]
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.imencode(".jpg", cv2.resize(image, None, None, factor, factor, method))[1].tobytes()


def frames():
    """A name, the station, the file, and whether it is large."""
    for name in ("small", "usual", "20,000 objects"):
        yield f"hulls, {name}", "hulls", photo(name).read_bytes(), name == "20,000 objects"
    for name, width_px in (("small", 320), ("usual", 1280), ("50 megapixels", 7906)):
        yield f"books, {name}", "books", book(width_px), width_px > 1280


def timed(call, repeats):
    """The last answer, and the median ms. The first call, which warms up, does not count."""
    times_ms = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        answer = call()
        times_ms.append((time.perf_counter() - began) * 1000)
    return answer, round(np.median(times_ms[1:]))


def other_detects(line):
    """Each is an installation of its own, so that it takes none of the line's frames."""
    model = line.service("model")
    ours = line.installation(line.folder / "ours", "ours", inference="")
    kserve = line.installation(line.folder / "kserve", "kserve", inference=line.address("model"))
    for each in (ours, kserve):
        each.publish("books")
        each.service("detect")
    return ours, kserve, [model, ours.services["detect"], kserve.services["detect"]]


def row(line, detects, station, image, repeats):
    def process(at, stage, work):
        call = partial(StageServiceStub(at.channel(stage)).Process, pb.ProcessRequest(work=work))
        return timed(call, repeats)

    work = pb.Work(ticket={"station": station.settings.name}, image={"data": image})
    prepared, preprocess_ms = process(line, "preprocess", work)
    found, detect_ms = zip(*(process(at, "detect", prepared.work) for at in detects), strict=True)
    _, judge_ms = process(line, route(station)[-1], found[0].work)

    client, sent = line.client(), frame(station.settings.name, image)
    answer, whole_ms = timed(partial(client.inspect, sent), repeats)
    result = answer.result_json.encode()
    sizes_kb = (round(len(each) / 1000) for each in (result, zstandard.compress(result)))
    # Last, and only once, as the stages go on working after the call has returned.
    began = time.perf_counter()
    client.submit(sent)
    submit_ms = round((time.perf_counter() - began) * 1000)
    line.settle(900)
    objects = len(json.loads(result)["objects"])
    times_ms = submit_ms, preprocess_ms, *detect_ms, judge_ms, whole_ms
    return answer.verdict, objects, *times_ms, *sizes_kb


def report(line, *, quick):
    ours, kserve, processes = other_detects(line)
    try:
        start(*processes)
        print("\nMedian ms a call, and one Submit. Through Kafka is `Inspect`, with Triton.\n")
        print("|", " | ".join(COLUMNS), "|\n" + "| --- " * len(COLUMNS) + "|")
        for name, station, image, large in frames():
            repeats = 1 if large or quick else 5
            cells = row(line, (ours, line, kserve), line.publish(station), image, repeats)
            print("|", " | ".join(map(str, (name, *cells))), "|", flush=True)
    finally:
        for process in processes:
            process.kill()
