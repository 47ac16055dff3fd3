import numpy as np
import onnx
import pytest

from linewatch import stations
from linewatch.detect.finder import Finder
from linewatch.detect.in_process import OpenVino
from linewatch.station import load_station
from linewatch_lab.evaluation.scoring import rates
from linewatch_lab.render import hulls
from linewatch_lab.render.chance import Chance
from linewatch_lab.study.heaps import tally
from linewatch_lab.training import export, networks
from linewatch_lab.training.quantising import quantise

HULLS = load_station("hulls")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The shipped weights in floats, those freshly quantised, and the shipped file."""
    folder, chance = tmp_path_factory.mktemp("quantising"), Chance(1)
    weights = stations.FOLDER / "hulls" / networks.WEIGHTS
    export.detector(networks.starting_from(weights, len(hulls.CLASSES), 1), folder)
    floats = (path := folder / "detector.onnx").read_bytes()
    quantise(path, (hulls.random_patch(chance, 256, 0, 0).image[None, ..., None] for _ in range(8)))
    return floats, path.read_bytes(), HULLS.detector


def test_integers_find_what_floats_find(models):
    heaps = [hulls.render(Chance(2, n), hulls.Heap(400, (640, 640))).labelled() for n in range(4)]
    finders = (Finder(HULLS.settings.detect, OpenVino(m), OpenVino(HULLS.tracer)) for m in models)
    exact, *rounded = (rates(tally(f.find(h.image), h) for h in heaps)["f1"] for f in finders)
    assert exact > 0.9
    assert rounded == pytest.approx([exact] * 2, abs=0.006)


def test_no_weight_can_overflow_a_cpu_without_vnni(models):
    for model in models[1:]:
        constants = map(onnx.numpy_helper.to_array, onnx.load_from_string(model).graph.initializer)
        largest = max(int(np.abs(each).max()) for each in constants if each.dtype == np.int8)
        assert 0 < 2 * 255 * largest < 2**15
