"""Real trainings, as short as they can be."""

import csv
import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from torchvision.models import detection

from linewatch import Inspector, LinewatchError
from linewatch_lab.dataset import read_dataset
from linewatch_lab.evaluation.scoring import metrics
from linewatch_lab.sample import Sample
from linewatch_lab.study import pictures
from linewatch_lab.study.bench import Bench
from linewatch_lab.study.dynet_modules import DynetModules
from linewatch_lab.study.heaps import Heaps
from linewatch_lab.study.training import Training
from linewatch_lab.study.trial import OVERALL
from linewatch_lab.study.yolo import YOLO, Yolo, score_with, train_yolo, yolo_finder
from linewatch_lab.synthesis import write_sample

TINY = {"render": {"train": 4, "val": 1, "test": 1, "side_px": 64}, "batch": 2, "start": "scratch"}


@pytest.fixture
def blocks(tmp_path):
    """A red or a green block in each picture, wider than it is high. There is no `test` split."""
    folder, chance = tmp_path / "blocks", np.random.default_rng(0)
    for index in range(36):
        image = chance.integers(60, 110, (64, 96, 3), np.uint8)
        x, y = chance.integers((16, 10), (80, 54))
        image[y - 8 : y + 8, x - 14 : x + 14, index % 2] = 230
        sample = Sample(image, np.array([[x, y, 28, 16, 0.0]]), np.array([index % 2]), np.ones(1))
        write_sample(
            sample, folder, f"{'val' if index < 6 else 'train'}/{index}.png", oriented=False
        )
    (folder / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [red, green]\n")
    return folder


@pytest.fixture(scope="module")
def connections():
    """Each host that Python looks up or connects to. It is refused, too."""
    tried, watching = [], [True]

    def watch(event, arguments):
        if watching and event in {"socket.connect", "socket.getaddrinfo"}:
            tried.append(arguments)
            raise OSError("refused by the test")

    sys.addaudithook(watch)
    yield tried
    watching.clear()


def test_a_study_of_ones_own_photos_learns_and_resumes(cli, blocks, tmp_path):
    file, out = tmp_path / "study.yaml", tmp_path / "out"
    fixed = {"model": "slim", "start": "scratch", "budget": "80 steps", "batch": 4}
    keys = {"version": 1, "question": "Equalise?", "score": "map50", "repeats": 1, "fixed": fixed}
    file.write_text(json.dumps(keys | {"grid": {"preprocess": ["none", "equalise"]}}))
    done = cli("study", file, "--data", blocks, "--out", out)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "One run each" in done.stdout
    with (out / "results.csv").open(encoding="utf-8-sig") as table:
        plain, equalised = (row for row in csv.DictReader(table) if not row["class"])
    assert float(plain["map50"]) > 0.8
    station = Inspector(out / equalised["folder"] / "station").station
    assert station.settings.preprocess.steps[0].step == "equalise"

    moved = blocks.rename(tmp_path / "moved")
    trial = Training.model_validate(fixed | {"data": str(moved)})
    assert trial.place(Bench(out), 0) == out / plain["folder"]
    (moved / "labels/train/7.txt").write_text("1 0.5 0.5 0.2 0.2\n")
    assert not trial.place(Bench(out), 0).exists()


@pytest.fixture
def thin_networks(monkeypatch):
    """ultralytics finds each model's own file, and builds its real head on three small layers.

    Faster R-CNN stays whole, but looks at few proposals.
    """
    from ultralytics.nn import tasks  # only once the lab has set it offline

    def thinned(path, load=tasks.yaml_model_load):
        keys = load(path)
        *_, head, arguments = keys["head"][-1]
        if head == "RTDETRDecoder":  # its width, queries, points, heads, layers and hidden width
            arguments = [*arguments, 32, 20, 2, 2, 2, 32]
        steps = [[-1, 1, "Conv", [64, 3, stride]] for stride in (8, 2, 2)]
        return keys | {"backbone": steps, "head": [[[0, 1, 2], 1, head, arguments]]}

    monkeypatch.setattr(tasks, "yaml_model_load", thinned)
    few = {"rpn_post_nms_top_n_test": 20, "box_batch_size_per_image": 16}
    monkeypatch.setattr(detection, "FasterRCNN", partial(detection.FasterRCNN, **few))


@pytest.mark.usefixtures("thin_networks")
@pytest.mark.parametrize(
    ("model", "resolution"),
    [("yolo26n", 64), ("rtdetr-l", 128), ("fasterrcnn-resnet18", 64), ("ssdlite-mobilenet", 64)],
)
def test_each_family_trains_offline(model, resolution, connections, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = {"data": "rods", "upright": model != "yolo26n", "budget": "1 step", "images": 2}
    trial = Training.model_validate(TINY | keys | {"model": model, "resolution": resolution})
    bench = Bench(Path("out"))
    assert 0 <= trial.outcome(bench, 0)[OVERALL]["map50"] <= 1
    assert {path.name for path in trial.place(bench, 0).iterdir()} == {"done.json", "model.pt"}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert not connections


@pytest.mark.usefixtures("thin_networks")
def test_a_yolo_trains_on_a_picture_whose_part_runs_over_the_edge(tmp_path):
    box, image = np.array([[60, 30, 40, 10, 0.5]]), np.full((64, 64, 3), 90, np.uint8)
    for split in ("train", "val"):
        sample = Sample(image, box, np.array([0]), np.ones(1))
        write_sample(sample, tmp_path / "cut", f"{split}/0.png", oriented=True)
    yolo = Yolo(size_px=64, epochs=1, batch=2)
    # With its one picture dropped as corrupt, the trainer would raise.
    assert train_yolo(read_dataset(tmp_path / "cut"), tmp_path / "yolo", yolo).is_file()


def test_a_yolos_boxes_are_read_as_it_means_them(blocks, tmp_path, monkeypatch):
    dataset, yolo = read_dataset(blocks), Yolo(size_px=64, epochs=1, batch=2)
    dataset = replace(dataset, splits={split: items[:2] for split, items in dataset.splits.items()})
    checkpoint = train_yolo(dataset, tmp_path / "yolo", yolo)
    find = yolo_finder(checkpoint, yolo)
    with pytest.raises(LinewatchError, match="weights of a yolov8n"):
        train_yolo(dataset, tmp_path / "other", replace(yolo, model="yolov8n", weights=checkpoint))
    shrunk = np.loadtxt(tmp_path / "yolo/labels/train/000000.txt")
    assert shrunk[1:3] == pytest.approx(
        dataset.splits["train"][0].labels[0].outline.mean(0), abs=0.01
    )
    assert shrunk[3:] == pytest.approx([28 / 96, 16 / 64], abs=0.01)

    from ultralytics.engine.results import Results  # only once the lab has set it offline

    def predict(self, bgr, **_):
        """Stands for a model that has learned the task, which would take too long."""
        green = int(bgr[..., 1].max() > bgr[..., 2].max())
        x, y, width, height = cv2.boundingRect((bgr[..., 2 - green] > 200).astype(np.uint8))
        box = torch.tensor([[x, y, x + width, y + height, 0.9, green]])
        return [Results(bgr, "", self.names, boxes=box)]

    monkeypatch.setattr(YOLO, "predict", predict)
    scored = [score_with(find, dataset, item) for item in dataset.splits["val"]]
    assert metrics(scored, dataset.classes, 0.5)["map50_95"] == pytest.approx(1)


def test_alone_trains_a_model_a_class_from_one_pre_training(blocks, tmp_path):
    keys = {"data": str(blocks), "model": "slim", "budget": "2 steps", "classes": "alone"}
    bench = Bench(tmp_path / "out")
    outcome = Training.model_validate(TINY | keys | {"start": "materials"}).outcome(bench, 0)
    assert set(outcome) == {OVERALL, "red", "green"}
    stations = [Inspector(path) for path in bench.folder.glob("runs/training-*/station")]
    assert sorted(s.station.settings.detect.classes for s in stations) == [("green",), ("red",)]
    assert len(list(bench.folder.glob("runs/pretraining-*"))) == 1


def test_what_is_scored_neither_trains_nor_sets_the_confidence(blocks, tmp_path):
    splits = pictures.source(Bench(tmp_path), str(blocks), pictures.Render()).splits
    paths = {split: {item.path for item in items} for split, items in splits.items()}
    assert paths["test"] == {item.path for item in read_dataset(blocks).splits["val"]}
    assert paths["val"]
    assert sum(map(len, paths.values())) == len(set.union(*paths.values())) == 36


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"images": 5}, "more than the 4"),
        ({"only": "rods"}, "Did you mean 'rod'"),
        ({"model": "ssd-vgg16"}, "upright: true"),
        ({"model": "dynet"}, "mark, spine"),
        ({"model": "yolov8n", "start": "."}, "no .pt checkpoint at .*yolov8n.pt"),
    ],
)
def test_a_cell_that_cannot_run_is_refused_before_training(keys, message, tmp_path):
    with pytest.raises(LinewatchError, match=message):
        Training.model_validate(TINY | {"data": "rods"} | keys).check(Bench(tmp_path))


@pytest.mark.parametrize("model", ["linewatch", "resnet18"])
def test_no_other_network_stands_in_for_one_whose_weights_are_missing(
    model, blocks, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(LinewatchError, match="not in the cache"):
        Training.model_validate({"data": str(blocks), "model": model}).check(Bench(tmp_path))


def test_heaps_tell_true_alarms_from_false_ones(tmp_path):
    bench, keys = Bench(tmp_path), {"count": 300, "long": 2, "length_mm": 200, "frames": 1}
    ours = Heaps(**keys).outcome(bench, 0)[OVERALL]
    papers = Heaps(**keys, fence="paper", length="diagonal").outcome(bench, 0)[OVERALL]
    assert (ours["long_alarmed"], ours["false_alarms"]) == (1, 0)
    assert ours["f1"] == papers["f1"] > 0.9
    assert ours["length_error_mm"] < 20
    assert papers["length_error_mm"] != ours["length_error_mm"]


def test_one_dynet_serves_every_cell_of_its_ablation(tmp_path):
    bench, keys = Bench(tmp_path), {"steps": 1, "batch": 2, "books": 1}
    untrained, shipped = (
        DynetModules(**keys, modules=name).outcome(bench, 0)[OVERALL] for name in ("STSM", "ladder")
    )
    assert untrained["f1"] < 0.2
    assert shipped["f1"] > 0.9
    assert len(list(tmp_path.glob("runs/dynet-*"))) == 1
