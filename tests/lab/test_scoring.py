from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from linewatch.boxes import canonical
from linewatch.station.settings import Measure
from linewatch_lab.dataset import Item
from linewatch_lab.evaluation import breakdown
from linewatch_lab.evaluation.matching import upright
from linewatch_lab.evaluation.scoring import Scored, metrics
from linewatch_lab.evaluation.uncertainty import f1_interval, share_interval

NAMES = ("a", "b", "c")


def scored(truth, true_classes, found, classes, confidence):
    return Scored.of(
        Item(Path("x.png"), []),
        np.array(truth, float).reshape(-1, 5),
        np.array(true_classes, np.intp),
        found=np.array(found, float).reshape(-1, 5),
        classes=np.array(classes, np.intp),
        confidence=np.array(confidence, float),
    )


def crowd(random, count):
    """Boxes that overlap each other, found 0 to 2 times each, loosely and at times misnamed."""
    sizes = np.exp(random.uniform(2.5, 5.3, (count, 1))) * random.uniform(0.7, 1.3, (count, 2))
    truth = np.column_stack([random.uniform(100, 160, (count, 2)), sizes, np.zeros(count)])
    true_classes = random.integers(0, 3, count)
    rows = np.repeat(np.arange(count), random.integers(0, 3, count))
    found = truth[rows]
    found[:, :4] += random.normal(0, 0.08, (len(rows), 4)) * np.tile(sizes[rows], 2)
    classes = np.where(random.random(len(rows)) < 0.15, 0, true_classes[rows])
    confidence = random.uniform(0.2, 1, len(rows)).round(2)
    return scored(canonical(truth), true_classes, found, classes, confidence)


def reference(pictures):
    def coco(rows):
        boxes = COCO()
        boxes.dataset = {
            "images": [{"id": number} for number in range(len(pictures))],
            "categories": [{"id": number} for number in range(3)],
            "annotations": [{"id": number, **row} for number, row in enumerate(rows, 1)],
        }
        boxes.createIndex()
        return boxes

    def row(image, box, class_id, score=1):
        x, y, width, height = box[[0, 1, 3, 2] if box[4] else [0, 1, 2, 3]]
        bbox = [x - width / 2, y - height / 2, width, height]
        keys = {"image_id": image, "category_id": class_id, "score": score, "iscrowd": 0}
        return keys | {"bbox": bbox, "area": width * height}

    truth, found = [], []
    for n, p in enumerate(pictures):
        truth += [row(n, *each) for each in zip(p.truth, p.true_classes, strict=True)]
        found += [row(n, *each) for each in zip(p.found, p.classes, p.confidence, strict=True)]
    evaluation = COCOeval(coco(truth), coco(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][..., -1], evaluation.eval["recall"][..., -1]


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_and_recall_are_those_of_pycocotools(seed):
    random = np.random.default_rng(seed)
    pictures = [crowd(random, count) for count in (0, 1, 5, 20, 40, 40)]
    precision, recall = reference(pictures)
    figures = metrics(pictures, NAMES, 0.2)
    assert 0.1 < figures["map50_95"] < figures["map50"] < 0.9
    assert figures["map50"] == pytest.approx(precision[0, :, :, 0].mean(), abs=1e-9)
    assert figures["map50_95"] == pytest.approx(precision[:, :, :, 0].mean(), abs=1e-9)
    for class_id, row in enumerate(figures["classes"].values()):
        assert row["map50_95"] == pytest.approx(precision[:, :, class_id, 0].mean(), abs=1e-9)
        assert row["recall"] == pytest.approx(recall[0, class_id, 0])
    sizes = breakdown.by_size(pictures, NAMES, 0.2)
    for area, size in enumerate(("small", "medium", "large"), 1):
        assert sizes[size]["map50_95"] == pytest.approx(precision[..., area].mean(), abs=1e-9)
        for class_id, row in enumerate(sizes[size]["classes"].values()):
            assert row["map50"] == pytest.approx(precision[0, :, class_id, area].mean(), abs=1e-9)
    for key in ("labelled", "missed", "invented"):
        assert sum(row[key] for row in sizes.values()) == figures[key]


def test_each_kind_of_mistake_is_counted_where_it_belongs():
    def at(x, length=40):
        return [x, 50, length, 10, 0.5]

    picture = scored(
        [at(100), at(200), at(300), at(400)],
        [0, 0, 1, 2],
        [at(100, 44), at(200), at(400), at(500), at(600), at(700)],
        [0, 1, 2, 1, -1, 0],
        [0.7, 0.9, 0.3, 0.6, 0.9, 0.9],
    )
    assert breakdown.confusion([picture], NAMES, 0.5) == {
        "names": ["a", "b", "c", "other", "background"],
        "matrix": [[1, 1, 0, 0, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 1], [0] * 5, [1, 1, 0, 1, 0]],
    }
    assert breakdown.unsure([picture], 0.5) == {"under": 0.8, "found": 2, "share": 0.4, "wrong": 1}
    assert breakdown.count_errors([picture], 0.5) == {"bias": 0.25, "exact_share": 0, "worst": 1}
    lengths = breakdown.length_errors([picture], 0.5, Measure(mm_per_px=0.5))
    assert [lengths[key] for key in ("bias_px", "mean_mm", "median_share")] == [4, 2, 0.1]
    f1 = {point["confidence"]: point["f1"] for point in breakdown.curve([picture])}
    assert (f1[0.3], f1[0.31], f1[0.71]) == pytest.approx((4 / 10, 2 / 9, 0))


def test_a_standing_box_is_measured_by_its_longer_side():
    standing = np.array([[50, 50, 40, 10, np.pi / 2]])
    picture = scored(standing, [0], upright(standing), [0], [0.9])
    assert breakdown.length_errors([picture], 0.5, Measure())["mean_px"] == pytest.approx(0)


def test_a_perfect_score_on_few_objects_is_still_uncertain():
    assert share_interval(0, 29)[1] == pytest.approx(0.1194, abs=1e-4)
    assert f1_interval([(1, 1, 1)] * 10)[0] < 0.9 < f1_interval([(1, 1, 1)] * 100)[0]
    assert f1_interval([(1000, 1000, 1000)] * 9 + [(0, 0, 1000)])[0] < 0.9
