import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from linewatch import stations
from linewatch.errors import LinewatchError
from linewatch.inspector import Inspector
from linewatch.station import load_station
from linewatch_lab.dataset import read_dataset
from linewatch_lab.sample import Sample
from linewatch_lab.synthesis import write_sample
from linewatch_lab.training import backbones, networks
from linewatch_lab.training.fit import Budget
from linewatch_lab.training.plan import BACKBONES, Choices, plan_for
from linewatch_lab.training.station import train_station
from tests.adopting.exports import firing
from tests.drawing import draw, hulls

SHAPE = 240, 320


def data_set(folder, boxes_of, *, names=("part",), oriented=True):
    for seed in range(4):
        boxes = np.array(boxes_of(seed), float)
        classes = (np.arange(len(boxes)) + seed) % len(names)
        sample = Sample(draw(boxes, SHAPE, seed=seed), boxes, classes, np.ones(len(boxes)))
        write_sample(sample, folder, f"{'train' if seed else 'val'}/{seed}.png", oriented=oriented)
    (folder / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: {list(names)}")
    return read_dataset(folder)


def rods(seed):
    return hulls(SHAPE, seed=seed)


def one_large(seed):
    return [[140 + 10 * seed, 120, 180, 170, 0]]


def trained(dataset, out, **choices):
    lines = []
    train_station(
        dataset, out, Budget(2), lines.append, Choices(batch=2, **choices), overwrite=False
    )
    return Inspector(out).station.settings, "\n".join(lines)


def test_the_plan_follows_the_objects(tmp_path):
    alike = plan_for(data_set(tmp_path / "a", rods), Choices())
    assert (alike.networks, alike.chains, alike.fenced, alike.scale) == (
        ("slim",),
        True,
        ("part",),
        1,
    )

    def uneven(seed):
        return (
            rods(seed)
            * np.where(np.arange(35)[:, None] % 2, [1, 1, 0.55, 1, 1], 1.0)
            * [1, 1, 1.3, 1, 1]
        )

    varied = plan_for(data_set(tmp_path / "b", uneven), Choices())
    assert (varied.networks[0], varied.fenced) == (BACKBONES[0], ())
    specks = data_set(tmp_path / "c", lambda s: rods(s) * [1, 1, 0.28, 1, 0], oriented=False)
    assert plan_for(specks, Choices()).scale > 1.3
    assert plan_for(data_set(tmp_path / "d", one_large, oriented=False), Choices()).scale < 0.3


def test_one_part_a_photo_turns_on_the_sorting_checks_and_needs_no_network(tmp_path, monkeypatch):
    networks.build(BACKBONES[0], 1, 1, pretrained=True)  # fills the cache
    dataset = data_set(tmp_path, one_large, names=("good", "a|b<i>"), oriented=False)
    reached = []
    for call in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, call, lambda *address, **_: reached.append(address))
    settings, said = trained(dataset, tmp_path / "station")
    assert not reached
    assert (settings.measure.counts[0].min, settings.measure.counts[0].max) == (1, 1)
    assert (settings.measure.oversize, bool(settings.measure.doubt)) == (None, True)
    assert "count for under 1 or over 1" in said
    card = (tmp_path / "station/MODEL_CARD.md").read_text()
    assert BACKBONES[0] in card
    assert r"| a\|b\<i\> | 2 | 0 |" in card
    again = networks.starting_from(tmp_path / "station/detector.pt", classes=5, channels=3)
    saved = torch.load(tmp_path / "station/detector.pt")["fine.layers.0.conv.weight"]
    assert again.state_dict()["fine.layers.0.conv.weight"].equal(saved.float())


def test_without_a_backbone_it_says_so_and_takes_the_slim_network(tmp_path, monkeypatch):
    def unreachable(name):
        raise backbones.NotDownloadedError(f"Could not download {name}.")

    monkeypatch.setattr(backbones, "_weights_of", unreachable)
    dataset = data_set(tmp_path, one_large, oriented=False)
    said = trained(dataset, tmp_path / "station")[1]
    assert "Could not download" in said
    assert "The network is slim" in said
    with pytest.raises(LinewatchError, match="Could not download resnet18"):
        trained(dataset, tmp_path / "other", network="resnet18")


def test_it_starts_from_an_ultralytics_checkpoint(tmp_path):
    yolo = firing("yolov8n")
    torch.save({"model": yolo.model}, tmp_path / "best.pt")
    network = networks.starting_from(tmp_path / "best.pt", classes=1, channels=1)
    assert network.backbone.stages[2][0].conv.weight.equal(yolo.model.model[5].conv.weight)
    trained(data_set(tmp_path, one_large), tmp_path / "station", weights=tmp_path / "best.pt")
    assert networks.starting_from(tmp_path / "station/detector.pt", 1, 1).design == network.design


def test_from_keeps_checks_limits_and_calibration(tmp_path, hulls_with):
    measure = {"mm_per_px": 1.25, "counts": [{"min": 3}]}
    region = {"x_px": 20, "y_px": 10, "width_px": 280, "height_px": 200}
    base = load_station(hulls_with(measure=measure, preprocess={"region": region}))
    dataset = data_set(tmp_path / "a", rods, names=base.settings.detect.classes)
    learned = stations.FOLDER / "hulls/detector.pt"
    settings, said = trained(dataset, tmp_path / "new", base=base, base_weights=learned)
    assert "starting from detector.pt" in said
    assert (settings.measure, settings.preprocess) == (
        base.settings.measure,
        base.settings.preprocess,
    )
    assert settings.detect.tracer
    with pytest.raises(LinewatchError, match=r"do not fit.*unknown class 'normal'"):
        trained(data_set(tmp_path / "b", rods), tmp_path / "other", base=base)


def test_classes_that_are_mirror_images_are_learned(tmp_path):
    for seed in range(24):
        x, y, side = 28 + seed % 7, 28 + seed % 5, seed % 2
        image = np.full((64, 64), 60, np.uint8)
        image[y - 12 : y + 12, x - 12 : x + 12] = 200
        image[y - 5 : y + 5, x - 12 + 16 * side : x - 4 + 16 * side] = 20
        sample = Sample(image, np.array([[x, y, 24, 24, 0.0]]), np.array([side]), np.ones(1))
        write_sample(
            sample, tmp_path, f"{'train' if seed < 16 else 'val'}/{seed}.png", oriented=False
        )
    (tmp_path / "data.yaml").write_text(
        "train: images/train\nval: images/val\nnames: [left, right]"
    )
    lines, choices = [], Choices("slim", batch=8)
    train_station(
        read_dataset(tmp_path), tmp_path / "s", Budget(120), lines.append, choices, overwrite=False
    )
    assert any("F1 1.000" in line for line in lines), lines


def test_a_killed_run_resumes_and_learns_what_grey_cannot_show(cli, tmp_path):
    for seed, split in enumerate(["train", "train", "train", "val"]):
        boxes = hulls(seed=seed)
        classes = (boxes[:, 0] > 316) ^ (seed % 2 == 0)
        image = np.dstack([draw(boxes)] * 3)
        for half, is_blue in ((image[:, :316], seed % 2 == 0), (image[:, 316:], seed % 2 == 1)):
            half[..., 0 if is_blue else 2] //= 2
        sample = Sample(image, boxes, classes, np.ones(len(boxes)))
        write_sample(sample, tmp_path, f"{split}/{seed}.png", oriented=True)
    (tmp_path / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [red, blue]")
    command = "train", tmp_path, "--out", tmp_path / "station", "--minutes", "0.7"
    program = Path(sys.executable).with_name("linewatch")
    with subprocess.Popen([program, *command], stdout=subprocess.PIPE, text=True) as first:
        assert any("losses" in line for line in first.stdout)
        first.send_signal(signal.SIGKILL)
    second = cli(*command)
    assert "Resuming at step" in second.stdout, second.stderr
    assert "oversize for red, blue" in second.stdout
    assert not list((tmp_path / "station").glob(".*"))
    found = Inspector(tmp_path / "station").inspect(tmp_path / "images/val/3.png").objects
    assert abs(len(found) - len(boxes)) <= 3
    assert np.mean(found.classes == (found.boxes[:, 0] > 316)) > 0.9
    assert cli(*command).returncode == 2
