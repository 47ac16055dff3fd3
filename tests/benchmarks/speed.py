"""linewatch and the fastest peer, in turn, on the same 2448 x 2048 JPEG files of 2,000 hulls."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import cv2
import typer

from linewatch import Inspector
from linewatch.capture.decoding import pixels_of
from linewatch.capture.files import shots
from linewatch.detect.finder import Finder
from linewatch.detect.in_process import OpenVino
from linewatch.measure import judge
from linewatch.preprocess import prepare
from linewatch.records import Frame
from linewatch.report.run_folder import RunFolder
from tests.benchmarks import peer
from tests.benchmarks.accuracy import frame
from tests.benchmarks.timing import LINEWATCH, cost_of, seconds

DISTINCT = 8


def command(*arguments):
    """Seconds and peak MB of the whole process."""
    cost = cost_of(LINEWATCH, *arguments)
    return cost.wall_s, cost.peak_mb


def by_stage(files, out):
    """Milliseconds a frame, one frame at a time."""
    spent = Counter()

    def timed(name, function, *arguments):
        started = time.perf_counter()
        result = function(*arguments)
        spent[name] += (time.perf_counter() - started) * 1000 / len(files)
        return result

    class Timed:
        def __init__(self, name, model):
            self.name, self.backend = name, OpenVino(model)

        def infer(self, images):
            return timed(self.name, self.backend.infer, images)

    station = Inspector("hulls").station
    settings = station.settings
    finder = Finder(
        settings.detect, Timed("detector", station.detector), Timed("tracer", station.tracer)
    )
    with RunFolder(out) as folder:
        for index, path in enumerate([files[0], *files]):
            if index == 1:
                spent.clear()
            image = timed("decode", pixels_of, path, settings.capture)
            prepared = timed("preprocess", prepare, image, settings.preprocess)
            objects = timed("suppress and link", finder.find, prepared)
            inspection = timed("measure", judge, Frame(path.name), objects, station)
            entry = timed("results and report", folder.prepare, station, inspection, image)
            timed("results and report", folder.add, entry)
    spent["suppress and link"] -= spent["detector"] + spent["tracer"]
    return spent


def stream_seconds(files, streams):
    """A frame through `inspect_all`, once warm, without results or report."""
    inspector = Inspector("hulls", streams=streams)

    def run(paths):
        return list(inspector.inspect_all(shots(paths), lambda *_: None))

    run(files[:4])
    return seconds(run, files) / len(files)


def peer_seconds(files, streams):
    """A frame, with decoding overlapped as ours is, and without its start-up."""
    model = peer.Peer(streams)
    with ThreadPoolExecutor(streams + 1) as pool:
        list(pool.map(model.boxes, files[:2]))
        return seconds(lambda: list(pool.map(model.boxes, files))) / len(files)


def main(frames: int = 96, rounds: int = 3):
    if not peer.FILE.exists():
        subprocess.run([sys.executable, "-m", "tests.benchmarks.peer"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "frames"), Path(scratch, "out")
        folder.mkdir()
        files = [folder / f"{index}.jpg" for index in range(frames)]
        for index, path in enumerate(files):
            if index < DISTINCT:
                image = frame(1, index, 2000, (100, 400) if index % 2 else ()).image
                cv2.imwrite(str(path), image, [cv2.IMWRITE_JPEG_QUALITY, 92])
            else:
                shutil.copy(files[index % DISTINCT], path)
        options = "--station", "hulls", "--out", out, "--overwrite"
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(command("inspect", folder, *options))
            theirs.append(min(peer_seconds(files[:DISTINCT], streams) for streams in (1, 2)))
        ours_ms, peer_ms = median(s for s, _ in ours) / frames * 1000, median(theirs) * 1000
        print(f"{len(os.sched_getaffinity(0))} cores, {frames} frames, median of {rounds} rounds")
        print(f"linewatch inspect, with start-up and report {ours_ms:7.0f} ms a frame")
        print(f"peer, file to boxes, without start-up       {peer_ms:7.0f} ms a frame")
        print(f"ratio                                       {peer_ms / ours_ms:7.1f}")
        print(f"peak memory of inspect                      {max(mb for _, mb in ours):7.0f} MB")
        for streams in (1, 2):
            each_ms = stream_seconds(files[:24], streams) * 1000
            print(f"Inspector.inspect_all, streams={streams}            {each_ms:7.0f} ms a frame")
        inspector = Inspector("hulls")
        latency = median(seconds(inspector.inspect, path) for path in files[:DISTINCT])
        print(f"Inspector.inspect, one whole frame          {latency * 1000:7.0f} ms\nBy stage:")
        for name, milliseconds in by_stage(files[:DISTINCT], Path(scratch, "stages")).items():
            print(f"  {name:41} {milliseconds:7.1f} ms")


if __name__ == "__main__":
    typer.run(main)
