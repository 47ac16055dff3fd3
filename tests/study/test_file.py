from pathlib import Path

import pytest

from linewatch import LinewatchError
from linewatch.station.settings import Clahe, Equalise
from linewatch_lab.study.file import read_study
from linewatch_lab.training.fit import Budget

SHIPPED = sorted(Path("models/recipes/studies").glob("*.yaml"))
HEAD = "version: 1\nquestion: Größe?\nfixed: {data: hulls}\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
        return read_study(tmp_path / "study.yaml", **options)

    return read


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_study_is_valid_at_both_sizes(path, tmp_path):
    data = tmp_path if path.stem.startswith("own-") else None
    full, quick = (read_study(path, quick=quick, data=data) for quick in (False, True))
    assert quick.cells != full.cells


def test_the_grid_is_every_combination_and_values_need_no_brackets(read):
    study = read(
        HEAD + "grid:\n  preprocess: [none, equalise, [{step: clahe, tiles: 4}]]\n"
        "  budget: [2 epochs, 1.5 minutes]\n"
    )
    assert [cell.trial.preprocess for cell in study.cells[::2]] == [
        (),
        (Equalise(step="equalise"),),
        (Clahe(step="clahe", tiles=4),),
    ]
    budgets = [cell.trial.budget_for(40) for cell in study.cells[:2]]
    assert budgets == [Budget(steps=10), Budget(seconds=90)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    text = HEAD + "grid:\n  images: [10, 50%]\n"
    assert read(text.replace("\n", "\r\n"), encoding) == read(text)


def test_paths_start_at_the_study_file(read, tmp_path):
    (tmp_path / "sets/a").mkdir(parents=True)
    study = read("version: 1\nquestion: q\ngrid: {data: [sets\\a, rods]}\n")
    assert [cell.trial.data for cell in study.cells] == [str(tmp_path / "sets/a"), "rods"]


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("grid: {modle: [slim]}", "Did you mean 'model'"),
        ("grid: {model: [yolo8n]}", "Did you mean 'yolov8n'"),
        ("grid: {augmenters: [rotate]}", "Did you mean 'rotation'"),
        ("grid: {budget: [100]}", "write '300 steps'"),
        ("grid: {images: [0]}", "a number of pictures"),
        ("grid: {images: [5, 5]}", "a value twice"),
        ("grid: {images: []}", "at least 1 item"),
        ("grid: {data: [rods]}", "both fixed and an axis"),
        ("grid: {start: [yolo26n.pt]}", "found no"),
        ("grid: {train_on: [rods]}", "classes: merged"),
        ("grid: {model: [dynet], resolution: [640]}", "416"),
        ("grid: {images: [5]}\nscore: map5", "Did you mean 'map50'"),
        ("grid: {images: [5]}\nrepeats: 1000000", "over the limit"),
    ],
)
def test_a_fault_is_named(read, tail, message):
    with pytest.raises(LinewatchError, match=message):
        read(HEAD + tail)


def test_a_later_format_is_refused(read):
    with pytest.raises(LinewatchError, match="version"):
        read(HEAD.replace("1", "2") + "grid: {images: [5]}")
