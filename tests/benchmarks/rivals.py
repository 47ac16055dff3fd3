"""linewatch, ultralytics' `predict` and SAHI, trained on the same tiles for the same time.

uv pip install --no-deps --group rivals
python -m tests.benchmarks.rivals [--minutes 10] [--frames 4]

The two rivals share one model. What is trained is kept under build/, so delete that to train anew.
"""

# ruff: noqa: I001  torch comes before ultralytics, which would leave it one thread
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
import cv2
import numpy as np
import typer
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction

from linewatch import Inspector
from linewatch.boxes import canonical
from linewatch.measure import judge
from linewatch.records import Frame, Objects
from linewatch.station import load_station
from linewatch_lab.dataset import read_dataset
from linewatch_lab.evaluation.scoring import LOWEST_CONFIDENCE, rates
from linewatch_lab.render import hulls
from linewatch_lab.render.chance import Chance
from linewatch_lab.study.heaps import LONG_FROM_PX, MM_PER_PX, tally
from linewatch_lab.study.yolo import Yolo, train_yolo, yolo_finder
from linewatch_lab.synthesis import write_sample
from linewatch_lab.training.augment import cut_to_frame
from linewatch_lab.training.fit import Budget
from linewatch_lab.training.plan import Choices
from linewatch_lab.training.station import train_station
from tests.benchmarks.accuracy import LONG_MM, alarmed_length_mm, drawn, frame
from tests.benchmarks.peer import SHAPE

FOLDER = Path("build/rivals")
TILES, TILE_PX, SLICE_PX, SEED = 800, 256, 640, 3
THREADS = torch.get_num_threads()


def tiles():
    """Of hulls at the camera's resolution, since 8 px do not survive shrinking a frame to 640."""
    folder = FOLDER / "tiles"
    if not (folder / "data.yaml").exists():
        for index in range(TILES):
            chance = Chance(SEED, index)
            long_px = tuple(chance.log_between(48, 400) for _ in range(chance.poisson(1.5)))
            count = int(chance.between(10, 110))
            heap = hulls.Heap(count, (TILE_PX, TILE_PX), long_px=long_px, is_patch=True)
            name = f"{'val' if index % 40 == 0 else 'train'}/{index}.jpg"
            tile = cut_to_frame(hulls.render(chance, heap)).labelled()
            write_sample(tile, folder, name, oriented=True)
        (folder / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [normal]\n")
    return read_dataset(folder)


def ours(minutes):
    if not (FOLDER / "ours/station.yaml").exists():
        budget, choices = Budget(seconds=minutes * 60), Choices(pretrained=False)
        train_station(tiles(), FOLDER / "ours", budget, print, choices, overwrite=True)
    return FOLDER / "ours"


def theirs(minutes, model):
    """With the settings that suit a short run, as its defaults are for a hundred epochs."""
    if not (weights := FOLDER / f"{model}.pt").exists():
        yolo = Yolo(model, TILE_PX, seconds=minutes * 60, batch=8)
        brief = {"nbs": 8, "warmup_epochs": 0.3, "mosaic": 0, "scale": 0.1, "val": False}
        with tempfile.TemporaryDirectory() as scratch:
            best = train_yolo(tiles(), Path(scratch), yolo, **brief)
            weights.write_bytes(best.with_name("last.pt").read_bytes())
    return weights


def by_linewatch(station):
    inspector = Inspector(station)
    return lambda path: inspector.inspect(path).objects, inspector.station


def by_predict(weights, model):
    find = yolo_finder(weights, Yolo(model, SHAPE[1]), LOWEST_CONFIDENCE)
    return lambda path: find(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def by_sahi(weights):
    model = AutoDetectionModel.from_pretrained(
        "ultralytics", str(weights), confidence_threshold=LOWEST_CONFIDENCE, image_size=SLICE_PX
    )
    model.model.overrides["max_det"] = 3000

    def find(path):
        torch.set_num_threads(THREADS)
        # Its default match, by the share of the smaller box, drops hulls that cross.
        found = get_sliced_prediction(
            str(path), model, SLICE_PX, SLICE_PX, 0.1, 0.1, perform_standard_pred=False,
            postprocess_match_metric="IOU", postprocess_match_threshold=0.7, verbose=0,
        ).object_prediction_list  # fmt: skip
        outlines = (np.float32(each.mask.segmentation[0]).reshape(-1, 2) for each in found)
        boxes = np.array([(*c, *s, np.radians(a)) for c, s, a in map(cv2.minAreaRect, outlines)])
        scores, zeros = np.array([each.score.value for each in found]), np.zeros(len(found), int)
        return Objects(("normal",), canonical(boxes.reshape(-1, 5)), zeros, scores, zeros > 0)

    return find


def measured(find, files, station=None):
    """A rival gets the threshold that suits these very frames, and the `hulls` station's limit."""
    find(next(iter(files)))
    started = time.perf_counter()
    results = [(find(path), sample) for path, sample in files.items()]
    seconds = (time.perf_counter() - started) / len(files)

    def f1(lowest):
        return rates(tally(found[found.confidence >= lowest], s) for found, s in results)["f1"]

    lowest = 0 if station else max(np.arange(LOWEST_CONFIDENCE, 0.9, 0.05), key=f1)
    errors, clean = [], []
    for found, sample in results:
        kept = found[found.confidence >= lowest]
        judged_by = station or load_station("hulls")
        kept = replace(kept, names=judged_by.settings.detect.classes)
        inspection = judge(Frame("heap"), kept, judged_by)
        long = sample.boxes[sample.boxes[:, 2] > LONG_FROM_PX]
        clean += [] if len(long) else [inspection.verdict != "pass"]
        errors += [(alarmed_length_mm(inspection, t) or np.nan) - t[2] * MM_PER_PX for t in long]
    alarmed = np.abs(errors)[np.isfinite(errors)]
    return (
        f"{seconds * 1000:8.0f} {f1(lowest):6.3f} {len(alarmed):4} of {len(errors)}",
        f"{alarmed.mean() if len(alarmed) else np.nan:11.1f} {sum(clean):8} of {len(clean)}",
    )


def main(minutes: float = 10, frames: int = 4, model: str = "yolo26n"):
    station, weights, files = ours(minutes), theirs(minutes, model), {}
    for long_mm in ((), LONG_MM):
        for index in range(frames):
            path = FOLDER / f"{index}-{len(long_mm)}.jpg"
            files[path] = frame(SEED, index, 2000, long_mm, drawn)
            cv2.imwrite(str(path), files[path].image, [cv2.IMWRITE_JPEG_QUALITY, 95])
    print(f"{'':20} ms/frame     F1  long hulls  error, mm  clean heaps that alarm")
    for name, (find, judged_by) in {
        "hulls, as shipped": by_linewatch("hulls"),
        "linewatch train": by_linewatch(station),
        "predict": (by_predict(weights, model), None),
        "SAHI": (by_sahi(weights), None),
    }.items():
        print(f"{name:20}", *measured(find, files, judged_by), flush=True)


if __name__ == "__main__":
    typer.run(main)
