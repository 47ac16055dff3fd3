"""Cameras: `python -m tests.benchmarks.cameras faults|conveyor|belts|memory|inspect`."""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from linewatch.capture.camera_file import Trigger
from linewatch.capture.settling import Settling
from linewatch_lab.books.conveyor import FPS, conveyor
from tests.cameras.fakes import PASSWORD, camera, rtsp_camera, running, spelt_time_s
from tests.stack.line import Line
from tests.stack.local.processes import Process, until
from tests.stack.local.stack import LINEWATCH, start

SIZE = 640, 480


def rtsp(folder):
    server, url = rtsp_camera(folder / "rtsp", SIZE)
    (folder / "password").write_text(PASSWORD)
    return server, camera(url, password_file=str(folder / "password"))


def timed(action, done):
    action()
    began = time.monotonic()
    until(done, "the camera", 60)
    return time.monotonic() - began


def faults(folder, options):
    """Seconds to the alarm and back to frames, at the default settings."""
    server, keys = rtsp(folder)
    stuck = server.folder / "stuck"
    ways = {
        "killed": (server.kill, lambda: server.start().wait()),
        "frozen (SIGSTOP)": (lambda: server.running().suspend(), lambda: server.running().resume()),
        "stuck sensor": (stuck.touch, stuck.unlink),
    }
    server.start().wait()
    try:
        with running(keys) as (rig, seen):
            feed = rig.feeds["cam"]
            for name, (fail, mend) in ways.items():
                times = []
                for turn in range(options.count or 5):
                    seen.more_frames(10 + turn)
                    alarm_s = timed(fail, lambda: feed.outbox.faults.causes)
                    time.sleep(2 + 0.7 * turn)
                    times.append((alarm_s, timed(mend, lambda: not feed.outbox.faults.causes)))
                    seen.taken.clear()
                print(
                    "{}: alarm within {:.1f} s, frames within {:.1f} s".format(
                        name, *np.max(times, 0)
                    )
                )
            (server.folder / "clock").touch()
            seen.more_frames(5)
            waits, ages = [], []
            for turn in range(50):
                time.sleep(turn * 0.003)
                called_s = time.monotonic()
                grab = feed.fresh()
                waits.append(time.monotonic() - called_s)
                ages.append(spelt_time_s(grab.content) - called_s)
            print(f"trigger: median {statistics.median(waits) * 1000:.0f} ms to a picture,")
            print(f"exposed {min(ages) * 1000:.0f} to {max(ages) * 1000:.0f} ms after the call")
    finally:
        server.kill()


def tally(line, frames):
    in_view = [line.in_full_view(frame) for frame in frames]
    counts = Counter(book for books in in_view for book in books)
    once = sum(count == 1 for count in counts.values())
    return once, len(line.books) - len(counts), len(frames) - len(counts)


def whole_video(folder, options):
    """The command itself, on H.264 of 1280 x 1024."""
    line = conveyor(options.count or 200, seed=200)
    line.write(folder / "line.mp4")
    began, out = time.monotonic(), folder / "out"
    arguments = folder / "line.mp4", "--station", "books", "--trigger", "settle", "--out", out
    Line(folder).run("inspect", *arguments, check=False)
    speed = len(line.travel_px) / (time.monotonic() - began)
    results = [json.loads(each) for each in (out / "results.jsonl").read_text().splitlines()]
    counts = tally(line, [result["video_frame"] for result in results])
    print("once: {}, missed: {}, extra frames: {}".format(*counts))
    found = [tuple((a["kind"], a["signature"]) for a in each["alarms"]) for each in results]
    right = sum(ours == book.faults for ours, book in zip(found, line.books, strict=False))
    print(f"right alarms: {right}. {speed:.0f} frames a second, of a video at {FPS}")


def belts(_, options):
    """20 books on each of many belts, none of which the trigger was tuned on."""
    for name, wear in (("mottled", 0), ("stained, scratched and seamed", 2)):
        counts = []
        for seed in range(600, 600 + (options.count or 30)):
            line, settling = conveyor(20, seed, wear), Settling(Trigger(kind="settle"))
            steps = (settling.step(view, n) for n, view in enumerate(line.frames(1 / 8)))
            counts.append(tally(line, [n for step in steps for n in step]))
        print(f"{name}: {counts.count((20, 0, 0))} of {len(counts)} belts without a fault.")
        print("  once: {}, missed: {}, extra frames: {}".format(*np.sum(counts, axis=0)))


def sizes_over(process, seconds):
    sizes = []
    for _ in range(seconds):
        time.sleep(1)
        sizes.append(process.memory_info().rss / 2**20)
    thirds = " ".join(f"{np.median(part):.0f}" for part in np.array_split(sizes, 3))
    return f"MiB by thirds {thirds}, peak {max(sizes):.0f}"


def embedded(folder, options):
    """The memory of `inspect` on one stream."""
    server, keys = rtsp(folder)
    (file := folder / "cameras.yaml").write_text(json.dumps({"cameras": [keys]}))
    run = Process(
        "inspect", folder, [*LINEWATCH, "inspect", "--cameras", file, "--out", folder / "out"]
    )
    try:
        start(server, run)
        time.sleep(30)
        print(sizes_over(run.running(), options.count or 180))
    finally:
        run.stop()
        server.kill()
    print(run.log.read_text()[-400:])


def memory(folder, options):
    """16 RTSP cameras at 5 frames a second, into Kafka and MinIO, and then with MinIO down."""
    server, keys = rtsp(folder)
    cameras = [keys | {"name": f"cam-{n}"} for n in range(16)]
    (folder / "cameras.yaml").write_text(json.dumps({"cameras": cameras}))
    line = Line(folder / "line", overrides={"partitions": 2})
    settings = {"cameras_file": folder / "cameras.yaml", "state_dir": folder / "state"}
    capture = line.service("capture", max_backlog=10**6, spool_mb=256, **settings)
    try:
        start(line.minio, line.kafka, server)
        line.run("publish", "hulls")
        process = capture.start().wait().running()
        time.sleep(20)

        def count(name):
            return line.metric("capture", f"linewatch_{name}")

        for phase in ("sending", "store down"):
            frames, cpu_s = count("camera_frames_total"), sum(process.cpu_times()[:2])
            print(
                f"{phase}: {sizes_over(process, seconds := options.count or 180)}; "
                f"{(count('camera_frames_total') - frames) / seconds:.0f} frames a second, "
                f"{(sum(process.cpu_times()[:2]) - cpu_s) / seconds:.2f} cores, "
                f"spool {count('spool_bytes') / 2**20:.0f} MiB, "
                f"dropped {count('camera_dropped_frames_total'):.0f}"
            )
            line.minio.kill()
    finally:
        line.down(grace_s=0)
        server.kill()


if __name__ == "__main__":
    parts = {
        "faults": faults,
        "conveyor": whole_video,
        "belts": belts,
        "memory": memory,
        "inspect": embedded,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--count", type=int, help="turns, books, belts, or seconds a phase")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[given.part](Path(scratch), given)
