"""Inputs that no model was trained or tuned on, from tiny to ten times the usual.

Each is made once, under build/bench.
"""

import os
import shutil
from functools import cache, wraps
from pathlib import Path

import cv2
import numpy as np

from linewatch import demo_frames
from linewatch_lab.sample import Sample
from linewatch_lab.synthesis import write_picture, write_sample
from tests.drawing import draw

CACHE = Path(__file__).parents[2] / "build/bench"
TILE_PX, TILES = 80, (3, 4)
FIFTY_MEGAPIXELS = 7740, 6460


def cached(suffix=""):
    """The function writes to the path that it gets first. Its callers get that path."""

    def decorate(make):
        @wraps(make)
        def path_of(*arguments):
            stem = "-".join([make.__name__, *map(str, arguments)]).replace(" ", "-")
            path = CACHE / f"{stem.replace(',', '')}{suffix}"
            if not path.exists():
                CACHE.mkdir(parents=True, exist_ok=True)
                make(unfinished := path.with_name(f".{os.getpid()}-{path.name}"), *arguments)
                unfinished.rename(path)
            return path

        return path_of

    return decorate


def heap(count, shape, seed):
    """Hulls anywhere. The first is long, if there are several."""
    random = np.random.default_rng([77, seed])
    places = random.uniform(70, np.subtract(shape[::-1], 70), (count, 2))
    sizes = random.uniform((24, 7.5, 0), (32, 8.5, np.pi), (count, 3))
    sizes[0, 0] *= 4 if count > 1 else 1
    return draw(np.column_stack([places, sizes]), shape, seed=seed)


@cached(".jpg")
def photo(path, kind):
    if kind == "small":
        image = heap(1, (240, 320), 0)
    elif kind == "1080p":
        image = heap(800, (1080, 1920), 1)
    elif kind == "usual":
        image = heap(2000, (2048, 2448), 2)
    else:
        usual = cv2.imread(str(photo("usual")), cv2.IMREAD_GRAYSCALE)
        image = {
            "50 megapixels": lambda: cv2.resize(
                usual, FIFTY_MEGAPIXELS, None, 0, 0, cv2.INTER_CUBIC
            ),
            "20,000 objects": lambda: np.tile(usual, (2, 5)),
        }[kind]()
    write_picture(image, path)


@cache
def tile(number):
    """Bare table, a hull, or a long one."""
    random = np.random.default_rng([78, number])
    if number % 20 == 1:
        boxes = np.array([[40, 40, 68, 8, random.uniform(0, np.pi)]])
    else:
        boxes = random.uniform((20, 20, 24, 7.5, 0), (60, 60, 32, 8.5, np.pi), (number % 2, 5))
    return draw(boxes, (TILE_PX, TILE_PX), seed=number), boxes


def patchwork(seed):
    """320 x 240, with about six hulls. Half have a long one. Drawing 20,000 would take minutes."""
    numbers = np.random.default_rng([79, seed]).integers(400, size=TILES)
    boxes = [
        tile(number)[1] + np.array([column, row, 0, 0, 0]) * TILE_PX
        for (row, column), number in np.ndenumerate(numbers)
    ]
    boxes = np.concatenate(boxes)
    image = np.block([[tile(number)[0] for number in row] for row in numbers])
    return Sample(image, boxes, np.zeros(len(boxes), int), np.ones(len(boxes)))


@cached()
def folder(path, count):
    for seed in range(count):
        write_picture(patchwork(seed).image, path / f"{seed}.jpg")


@cached(".avi")
def video(path, count):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 240), False)
    for seed in range(count):
        writer.write(patchwork(seed).image)
    writer.release()


@cached()
def dataset(path, count):
    """A tenth is for validation."""
    for seed in range(count):
        name = f"{'val' if seed % 10 == 1 else 'train'}/{seed}.jpg"
        write_sample(patchwork(seed), path, name, oriented=True)
    (path / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [normal]\n")


@cached(".jpg")
def board(path, width_px):
    from tests.calibrating.camera import Camera

    image, factor = Camera(tilt_degrees=(12, -6, 3), distance_mm=280).photo(), width_px / 1280
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    write_picture(cv2.resize(image, None, fx=factor, fy=factor, interpolation=method), path)


@cached()
def good_books(path, count):
    """One book, in other places and light."""
    image, random = cv2.imread(str(demo_frames("books")[0]), 0), np.random.default_rng(80)
    for number in range(count):
        moved = np.roll(image, random.integers(-15, 15, 2), (0, 1)) * random.uniform(0.8, 1)
        write_picture(moved.astype(np.uint8), path / f"{number}.jpg")


@cached(".onnx")
def yolo(path, network):
    from tests.adopting.exports import exported, firing

    (scratch := path.with_suffix("")).mkdir()
    exported(firing(network), scratch, imgsz=320).rename(path)
    shutil.rmtree(scratch)


@cached(".yaml")
def study(path, frames):
    path.write_text(
        "version: 1\nquestion: How long does a study take?\nexperiment: heaps\n"
        f"score: false_alarms\nfixed: {{count: 20, long: 1, length_mm: 100, frames: {frames}}}\n"
        "grid: {fence: [paper, frame]}\n"
    )
