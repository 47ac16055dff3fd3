import json

import numpy as np
import pytest
import torch

from linewatch.boxes import turn
from linewatch.detect import encoding
from linewatch_lab.evaluation.matching import match, overlap
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample
from linewatch_lab.training.augment import cropped, mirrored
from linewatch_lab.training.slim import Slim
from linewatch_lab.training.targets import assign
from linewatch_lab.training.teamwork import learning
from tests.drawing import draw, hulls


def sample_of(boxes):
    return Sample(draw(boxes), boxes, np.zeros(len(boxes), int), np.ones(len(boxes)))


@pytest.mark.parametrize(
    ("level", "boxes"), [(0, hulls()), (1, np.array([[300, 200, 220, 120, 2.0]]))]
)
def test_the_runtime_decodes_what_training_encodes(level, boxes):
    targets, stride = (
        assign([sample_of(boxes)], Slim.grids[level], chains=True),
        encoding.STRIDES_PX[level],
    )
    _, heading, row, column = targets.places.T
    anchors = np.column_stack(
        [(column + 0.5) * stride, (row + 0.5) * stride, [stride] * len(row), heading]
    )
    decoded = encoding.decode(anchors, np.column_stack([targets.presence, targets.geometry]))
    owner = np.linalg.norm(decoded[:, None, :2] - boxes[:, :2], axis=2).argmin(axis=1)
    assert set(owner[targets.central > 0]) == set(range(len(boxes)))
    assert decoded[:, :4] == pytest.approx(boxes[owner, :4])
    assert np.abs(turn(decoded[:, 4] - boxes[owner, 4])).max() < 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_labels_follow_the_pixels(seed):
    chance = Chance(seed)
    sample = mirrored(
        chance,
        cropped(
            chance,
            sample_of(np.array([[320.0, 240, 60, 8, 0.5]])),
            640,
            chance.between(0.8, 1.2),
            chance.between(0, 6),
        ),
    )
    y, x = np.nonzero(sample.image > 90)
    spread = np.cov(x, y)
    assert (x.mean() + 0.5, y.mean() + 0.5) == pytest.approx(sample.boxes[0, :2], abs=0.35)
    angle = np.arctan2(2 * spread[0, 1], spread[0, 0] - spread[1, 1]) / 2
    assert abs(turn(angle - sample.boxes[0, 4])) < 0.02


def test_overlap_is_exact_and_a_label_is_matched_once():
    box = np.array([2000.0, 2000, 30, 10, 0])
    assert overlap(box, box + np.array([0, 0, 0, 0, np.pi / 2])) == pytest.approx(100 / 500)
    found = np.array([box + np.array([7, 0, 0, 0, 0]), box, box])
    partner = match(found, np.array([0, 0, 1]), np.array([0.9, 0.8, 1]), box[None], np.array([0]))
    assert (partner >= 0).astype(int).tolist() == [[1] * 3 + [0] * 7, [0] * 3 + [1] * 7, [0] * 10]


def test_two_workers_give_the_mean_gradient_of_their_batches():
    weight, batches, threads = (
        torch.ones(1, requires_grad=True),
        [3.0, 5.0],
        torch.get_num_threads(),
    )
    with learning(lambda: {"loss": weight.sum() * batches.pop()}, workers=2) as learn:
        assert learn()["loss"] == weight.grad == 4
    assert torch.get_num_threads() == threads


def test_synth_repeats_itself_and_hulls_scores_on_it(cli, tmp_path):
    for name in "ab":
        assert cli("synth", "--out", tmp_path / name, "--count", 2, "--seed", 3).returncode == 0
    first, second = ((tmp_path / name / "images/val/00001.jpg").read_bytes() for name in "ab")
    assert first == second
    cli("evaluate", tmp_path / "a", "--station", "hulls", "--out", tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["f1"] > 0.85
    assert "data:image/jpeg" in (tmp_path / "report.html").read_text()
