import json

import cv2
import numpy as np
import pytest

from linewatch.adopting import adopt
from linewatch.inspector import Inspector
from linewatch_lab.dataset import read_dataset
from linewatch_lab.explanation.explainer import Explainer
from linewatch_lab.explanation.report import explain_into
from linewatch_lab.sample import Sample
from linewatch_lab.synthesis import write_sample
from linewatch_lab.training.fit import Budget
from linewatch_lab.training.plan import Choices
from linewatch_lab.training.station import train_station
from tests.adopting.exports import exported, firing, picture
from tests.drawing import draw, encoded, hulls


def part_on_a_mat(seed, *, drilled, striped):
    chance = np.random.default_rng(seed)
    image = np.full((96, 96), 70.0)
    if striped:
        image[np.arange(96) % 6 < 3] += 40
    centre = chance.integers(34, 62, 2)
    cv2.circle(image, centre.tolist(), 14, 200, -1)
    if drilled:
        cv2.circle(image, centre.tolist(), 5, 30, -1)
    return (image + chance.normal(0, 3, image.shape)).astype(np.uint8), [*centre, 29, 29, 0]


def explained_after_training(folder, *, planted):
    """With the cue planted, the parts are all alike and only the mat tells the classes apart."""
    for seed in range(32):
        label = seed % 2
        cue = (
            {"drilled": False, "striped": label}
            if planted
            else {"drilled": label, "striped": seed % 4 < 2}
        )
        image, box = part_on_a_mat(seed, **cue)
        sample = Sample(image, np.array([box], float), np.array([label]), np.ones(1))
        write_sample(
            sample, folder, f"{'train' if seed < 24 else 'val'}/{seed}.png", oriented=False
        )
    (folder / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [good, bad]\n")
    choices = Choices("slim", batch=8)
    train_station(
        read_dataset(folder), folder / "station", Budget(120), print, choices, overwrite=False
    )
    files = sorted((folder / "images/val").iterdir())
    explain_into(folder, files, folder / "station", label="bad", index=None, overwrite=False)
    figures = json.loads((folder / "explanation.json").read_text())
    assert ["skipped" not in p for p in figures["pictures"]] == [False, True] * 4
    return figures


def test_a_model_that_goes_by_the_background_is_caught(tmp_path):
    honest = explained_after_training(tmp_path / "honest", planted=False)
    cheat = explained_after_training(tmp_path / "cheat", planted=True)
    assert honest["outside_shares"]["bad"] < 0.25
    assert cheat["outside_shares"]["bad"] > 0.6
    assert (honest["suspect"], cheat["suspect"]) == (False, True)


def test_relevance_is_conserved_and_lies_on_the_chosen_object(hulls_inspector):
    image = draw(hulls())
    one = hulls_inspector.finder.find(image)[np.array([17])]
    found = Explainer(hulls_inspector.station).explain(image, one)
    assert found.conserved == pytest.approx(1, abs=0.001)
    peak = np.unravel_index(found.relevance.argmax(), image.shape)[::-1]
    assert np.linalg.norm(peak - one.boxes[0, :2]) < one.boxes[0, 2] / 2


@pytest.mark.parametrize("network", ["yolov8n", "yolo11n-obb"])
def test_relevance_is_conserved_through_a_yolo(network, tmp_path):
    adopt(exported(firing(network), tmp_path, imgsz=160), tmp_path / "s", None, overwrite=False)
    inspector, image = Inspector(tmp_path / "s"), picture((160, 160))
    found = Explainer(inspector.station).explain(image, inspector.finder.find(image)[np.array([0])])
    assert found.relevance.sum() == pytest.approx(1, abs=0.01)


def test_the_command_draws_one_detection_and_names_what_is_wrong(cli, tmp_path):
    (file := tmp_path / "a&b.png").write_bytes(encoded(draw(hulls())))
    command = "explain", file, "--station", "hulls", "--out", tmp_path / "out"
    assert "no object 900" in cli(*command, "--object", 900).stderr
    assert "of the relevance falls outside" in cli(*command, "--object", 3).stdout
    assert "a&amp;b.png" in (tmp_path / "out/report.html").read_text()
    assert cv2.imread(tmp_path / "out/heat-maps/0000.png").shape[1] > 900
