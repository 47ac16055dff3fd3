import json
import subprocess
import sys

import numpy as np
import pytest

from linewatch import LinewatchError
from linewatch.boxes import corners
from linewatch_lab.dataset import read_dataset
from linewatch_lab.evaluation.report import evaluate_into
from tests.drawing import draw, encoded, hulls
from tests.lab.sets import write

SHAPE = (200, 280)
LONG = [140, 186, 150, 8, 0]


def photo(name, seed, *, drawn=False, labelled=False):
    """Hulls, and a long one in the picture or in its labels."""
    boxes = hulls(SHAPE, seed=seed)
    rows = corners(np.vstack([boxes, *[LONG] * labelled])) / SHAPE[::-1]
    return {
        f"{name}.png": encoded(draw(np.vstack([boxes, *[LONG] * drawn]), SHAPE, seed=seed)),
        f"{name}.txt": "".join(f"0 {' '.join(map(str, row.ravel()))}\n" for row in rows),
        "classes.txt": "normal",
    }


def evaluated(data, station="hulls", split=None, against=None):
    out = data / "out"
    evaluate_into(out, read_dataset(data), station, split, overwrite=True, against=against)
    return json.loads((out / "metrics.json").read_text()), (out / "report.html").read_text()


@pytest.fixture
def data(tmp_path):
    for seed in range(14):
        write(tmp_path / "data", photo(f"val/{seed}", seed, drawn=seed > 3, labelled=seed > 3))
    return tmp_path / "data"


def test_a_good_station_is_trusted_until_the_test_leaks(data):
    figures, page = evaluated(data)
    assert (figures["trust"]["level"], figures["verdicts"]["should_fail"]) == ("yes", 10)
    assert figures["lengths"]["mean_px"] < 2
    assert "Ready for a trial" in page
    figures, page = evaluated(write(data, photo("train/copy", 1)))
    assert (figures["trust"]["level"], figures["near_duplicates"]["images"]) == ("unproven", 1)


def test_one_missed_alarm_ends_the_trust_and_heads_the_gallery(data):
    write(data, photo("val/<b>missed", 20, labelled=True) | photo("val/false", 21, drawn=True))
    figures, page = evaluated(data)
    assert figures["f1"] > 0.95
    assert "It passes 1 of 11 frames that should fail." in figures["trust"]["faults"]
    assert [wrong["error"] for wrong in figures["verdicts"]["errors"]] == [
        "missed alarm",
        "false alarm",
    ]
    gallery = page.partition("The worst mistakes")[2]
    assert gallery.index("&lt;b&gt;missed.png") < gallery.index("false.png")


def test_the_better_of_two_stations_is_named(data, hulls_with):
    figures, page = evaluated(data, str(hulls_with(detect={"confidence": 1})), against="hulls")
    assert (figures["comparison"]["better"], figures["found"]) == ("against", 0)
    assert figures["against"]["f1"] > 0.95
    assert "The second station finds objects better" in page
    assert evaluated(data, against="hulls")[0]["comparison"]["better"] is None


def test_a_region_is_judged_by_the_labels_in_it(data, hulls_with):
    region = {"x_px": 8, "y_px": 8, "width_px": 264, "height_px": 132}
    figures, _ = evaluated(data, str(hulls_with(preprocess={"region": region})))
    assert (figures["labelled"], figures["verdicts"]["should_fail"]) == (14 * 18, 0)
    assert figures["f1"] > 0.95


def test_a_set_with_no_split_is_scored_whole_or_as_train_splits_it(data):
    (data / "val").rename(data / "photos")
    whole, part = (evaluated(data, split=split)[0] for split in (None, "val"))
    assert (whole["images"], whole["trust"]["level"], part["images"]) == (14, "unproven", 3)


def test_a_failed_run_leaves_the_last_report(data):
    evaluated(data)
    with pytest.raises(LinewatchError, match=r"0\.png"):
        evaluated(write(data, {"val/0.png": b"junk"}))
    assert (data / "out/metrics.json").exists()


def test_check_evaluate_and_export_import_no_torch():
    modules = "linewatch_lab.evaluation.report, linewatch_lab.relabelling.exporting"
    code = f"import sys, {modules}; assert not {{'torch', 'ultralytics'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
