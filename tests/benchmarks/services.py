"""What the services cost beside `inspect`, and each call's time. Run it on a quiet machine."""

import argparse
import json
import resource
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from linewatch import Inspector, demo_frames
from linewatch.capture.files import shots
from linewatch.report.run_folder import RunFolder
from linewatch.transport.kafka import following, topics
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.v1.inspection_pb2_grpc import CaptureServiceStub
from linewatch_lab.render import hulls
from linewatch_lab.render.chance import Chance
from tests.benchmarks import service_calls
from tests.stack.line import Line, frame
from tests.stack.local.processes import until
from tests.stack.local.stack import SERVICES

WARM_UP, IDLE_S, OVERLOAD_S = 8, 5, 12


def render(folder, count):
    """Each has a long hull, so that each frame alarms and is drawn."""
    paths = [folder / f"{seed}.jpg" for seed in range(4)]
    for seed, path in enumerate(paths):
        image = hulls.render(Chance(seed), hulls.Heap(2000, long_px=(400,))).image
        cv2.imwrite(str(path), image, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return [paths[number % len(paths)] for number in range(count)]


def paced(items, rate):
    began = time.perf_counter()
    for number, item in enumerate(items):
        time.sleep(max(began + number / rate - time.perf_counter(), 0))
        yield item


def inspect_cpu_s(line, files):
    """A frame's share of the command's CPU time, less its start."""

    def cost(some):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        options = "--station", "hulls", "--out", line.folder / "out", "--overwrite"
        line.run("inspect", *some, *options, check=False)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return (cost(files[:4] + files) - cost(files[:4])) / len(files)


def inspect_delays_s(line, files, rate):
    """From a file to its alarms on disk, with their pictures."""
    inspector, delays = Inspector("hulls"), []
    with RunFolder(line.folder / "out", overwrite=True) as folder:
        for shot in paced(shots(files[:4] + files), rate):
            began = time.perf_counter()
            (entry,) = inspector.inspect_all(
                [shot], lambda *both: folder.prepare(inspector.station, *both)
            )
            folder.add(entry)
            delays.append(time.perf_counter() - began)
    return delays[4:]


def cpu_s(line):
    processes = [line.kafka, line.minio, line.triton, line.follower, *line.services.values()]
    used = {p.name: sum(sum(each.cpu_times()[:2]) for each in p.family()) for p in processes}
    return Counter(used | {"client": time.process_time()})


def memory_mb(line, measure="VmRSS"):
    def of(name):
        status = Path(f"/proc/{line.services[name].running().pid}/status").read_text()
        return round(int(status.split(f"{measure}:")[1].split()[0]) * 1024 / 1e6)

    return {name: of(name) for name in SERVICES}


def flood(line, files):
    """Frames a second, and each process's CPU time a frame."""

    def judged():
        return line.metric("measure", "linewatch_verdicts_total")

    client, goal = line.client(), judged() + len(files)
    before, began = cpu_s(line), time.time()
    for file in files:
        client.submit(frame(image=file.read_bytes()))
    until(lambda: time.sleep(1) or judged() >= goal, "the results", 3600)  # asking costs CPU too
    costs = {name: used / len(files) for name, used in (cpu_s(line) - before).items()}
    ended = max(message.timestamp for message in line.messages(topics.RESULTS)) / 1000
    return len(files) / (ended - began), costs


def service_delays_s(line, files, rate, station="hulls"):
    """From a file to its first alarm in a consumer's hands."""
    client, sent, seen, over = line.client(), {}, {}, threading.Event()

    def watch(reader):
        while not over.is_set():
            for message in following.poll(reader):
                seen.setdefault(json.loads(message.value)["subject"], time.perf_counter())

    with following.reader(line.settings, topics.ALARMS, from_start=False) as reader:
        watcher = threading.Thread(target=watch, args=[reader], daemon=True)
        watcher.start()
        for file in paced(files, rate):
            began = time.perf_counter()
            sent[client.submit(frame(station, file.read_bytes())).frame_id] = began
        until(lambda: sent.keys() <= seen.keys(), "an alarm for every frame")
        over.set()
        watcher.join()
    return [seen[frame_id] - began for frame_id, began in sent.items()]


def overload(line, file, rate):
    """The status codes and the memory, in each third of the time."""
    stub, request = CaptureServiceStub(line.channel()), frame(image=file.read_bytes())
    for _ in range(3):
        offers = paced(range(int(rate * OVERLOAD_S / 3)), rate)
        calls = [stub.Submit.future(pb.SubmitRequest(frame=request)) for _ in offers]
        yield dict(Counter(call.code().name for call in calls)), memory_mb(line)


def book_delays(line, count):
    faulty = demo_frames("books")[1:] * (count // 2 + WARM_UP // 2)
    delays = service_delays_s(line, faulty, 20_000 / 3600, "books")[WARM_UP:]
    print(
        f"Books at 20,000 an hour, to alarm: {(np.percentile(delays, [50, 99]) * 1000).round()} ms"
    )


def report(line, files):
    flood(line, files[:WARM_UP])
    half = files[: len(files) // 2]
    capacity, costs = flood(line, half)
    total, embedded = sum(costs.values()), inspect_cpu_s(line, half)
    print(f"Capacity: {capacity:.2f} frames a second, over {len(half)} frames")
    print("CPU ms a frame:", {name: round(cost * 1000) for name, cost in costs.items()})
    print(f"  {total * 1000:.0f} in all, and {embedded * 1000:.0f} for inspect:", end=" ")
    print(f"{total / embedded:.2f} times (goal: at most 2)")

    ours, theirs = (
        np.percentile(measure(line, files, capacity / 2), [50, 99]) * 1000
        for measure in (service_delays_s, inspect_delays_s)
    )
    print(f"Capture to alarm at half load, median and 99th percentile: {ours.round()} ms")
    print(f"  inspect: {theirs.round()} ms; {ours[1] - theirs[1]:+.0f} ms (goal: at most +100)")

    book_delays(line, len(files))

    before = cpu_s(line)
    time.sleep(IDLE_S)
    idle = {name: round(used / IDLE_S * 100, 1) for name, used in (cpu_s(line) - before).items()}
    print("Idle, % of a core:", idle)
    print("Peak MB (goal: under 300):", memory_mb(line, "VmHWM"))
    return capacity


def report_overload(line, file, capacity):
    backlog = round(capacity * OVERLOAD_S / 3) + 1
    line.services["capture"].stop()
    line.service("capture", max_backlog=backlog).start().wait()
    print(f"Offered three times the capacity, with --max-backlog {backlog}:")
    for codes, memory in overload(line, file, 3 * capacity):
        print(f"  {codes}, MB: {memory}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=80)
    parser.add_argument("--quick", action="store_true", help="only to see that it runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        line = Line(Path(folder))
        try:
            line.up()
            files = render(line.folder, WARM_UP if options.quick else options.frames)
            capacity = report(line, files)
            service_calls.report(line, quick=options.quick)
            report_overload(line, files[0], capacity)
        finally:
            line.down(grace_s=0)


if __name__ == "__main__":
    main()
