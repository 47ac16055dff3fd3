"""`train` against stock YOLO26n, for the same time on the same photos.

python -m tests.benchmarks.training DATASET... [--minutes 10] [--only ours|yolo]

Each chooses its threshold on the validation photos, and is scored on those of them that repeat no
training photo.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

import torch  # noqa: F401  before ultralytics, which would leave it one thread
import typer

from linewatch.inspector import Inspector
from linewatch_lab.dataset import read_dataset, survey
from linewatch_lab.evaluation.scoring import best_confidence, metrics, score
from linewatch_lab.study.yolo import Yolo, score_with, train_yolo, yolo_finder


def ours(path, dataset, items, minutes, folder):
    command = "train", path, "--out", folder, "--minutes", str(minutes)
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "linewatch", *command], check=True, stdout=sys.stderr)
    seconds, inspector = time.monotonic() - started, Inspector(folder)
    pictures = [score(inspector, dataset, item) for item in items]
    return seconds, pictures, inspector.station.settings.detect.confidence


def yolo(_, dataset, items, minutes, folder):
    settings, started = Yolo(seconds=minutes * 60), time.monotonic()
    checkpoint = train_yolo(dataset, folder, settings)
    seconds, find = time.monotonic() - started, yolo_finder(checkpoint, settings)
    pictures = [score_with(find, dataset, item) for item in items]
    return seconds, pictures, best_confidence(pictures, lowest=0.01)


def main(datasets: list[Path], minutes: float = 10, only: Literal["ours", "yolo"] | None = None):
    for path in datasets:
        found = survey(read_dataset(path))
        dataset, repeats = found.usable(), {leak.item.path for leak in found.leaks}
        items = [item for item in dataset.splits["val"] if item.path not in repeats]
        for contender in (c for c in (ours, yolo) if only in {None, c.__name__}):
            with tempfile.TemporaryDirectory() as folder:
                seconds, *scored = contender(path, dataset, items, minutes, Path(folder))
            figures = metrics(scored[0], dataset.classes, scored[1])
            line = "F1 {f1:.3f}, {missed} missed and {invented} invented of {labelled}"
            print(
                f"{dataset.name}, {contender.__name__}, {seconds:.0f} s: {line.format(**figures)}",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
