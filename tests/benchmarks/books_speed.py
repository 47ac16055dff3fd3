"""The `ladder` method and the paper's DYNet, from 1280 x 1024 JPEG files to verdicts."""

import os
import tempfile
from statistics import median

import numpy as np
import typer

from linewatch import Inspector, demo_frames
from linewatch.capture.decoding import pixels_of
from linewatch.capture.files import shots
from linewatch.detect.books.dynet import region_view, whole_view
from linewatch.detect.in_process import OpenVino
from linewatch.preprocess import prepare
from linewatch_lab.books import scene
from linewatch_lab.books.dynet_training import Recipe, courses, station_of
from linewatch_lab.books.gathering import random_design
from linewatch_lab.render.chance import Chance
from tests.benchmarks.books_accuracy import STREAM, shot
from tests.benchmarks.speed import command, seconds


def dynet_seconds(files, recipe):
    """Untrained, since its time does not depend on its weights, and so short of a verdict."""
    station = station_of(*courses(recipe, scene.random_frame))
    rpm, stsm = OpenVino(station.detector), OpenVino(station.tracer)
    outline = np.array([[150, 370], [1130, 370], [1130, 650], [150, 650]], float)

    def run(path):
        image = prepare(pixels_of(path, station.settings.capture), station.settings.preprocess)
        rpm.infer(whole_view(image)[0][None, :, :, None])
        stsm.infer(region_view(image, outline)[0][None, :, :, None])

    return median(seconds(run, path) for path in files)


def main(books: int = 300, dynet_books: int = 9):
    demo = demo_frames("books")
    files = [demo[index % len(demo)] for index in range(books)]
    single = Inspector("books")
    single.inspect(demo[0])
    times = [seconds(single.inspect, path) * 1000 for path in files]
    stream_s = seconds(lambda: list(single.inspect_all(shots(files), lambda *_: None)))
    print(f"{len(os.sched_getaffinity(0))} cores, {books} books of 20 signatures")
    print(f"ladder, file to verdict: median     {median(times):7.1f} ms")
    print(f"ladder, 99th percentile             {np.percentile(times, 99):7.1f} ms")
    print(f"ladder, in a stream                 {books / stream_s:7.1f} books a second")
    for name, recipe in [("the paper's", Recipe(width=1, depth=1)), ("an eighth", Recipe())]:
        dynet_ms = dynet_seconds(files[:dynet_books], recipe) * 1000
        print(f"DYNet, {name + ' size':28} {dynet_ms:7.1f} ms")
    design = random_design(Chance(0, 0, STREAM))
    photos = [shot(0, 0, index, design)[1] for index in range(3)]
    with tempfile.TemporaryDirectory() as folder:
        teach_s, _ = command("teach", *photos, "--out", folder)
        print(f"teach, with start-up                {teach_s:7.1f} s")


if __name__ == "__main__":
    typer.run(main)
