"""From rendered photos to verdicts, with the shipped models."""

import json

import cv2
import numpy as np
import pytest

from linewatch import Inspector, LinewatchError, demo_frames
from linewatch.capture.files import Listing
from linewatch.station import load_station
from linewatch.stations import FOLDER
from linewatch.teaching import teach
from linewatch_lab.books import scene
from linewatch_lab.books.gathering import DEFECTS, gather, random_design
from linewatch_lab.render.chance import Chance

DESIGN = random_design(Chance(41), 16)


def photo(seed, *defects, design=DESIGN, condition=scene.CONDITIONS[0]):
    chance = Chance(seed, 42)
    book = gather(chance, design, *defects)
    return scene.render(chance, book, condition=condition).image, list(book.faults)


def named(inspection):
    return [(alarm.kind, alarm.signature) for alarm in inspection.alarms]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for seed, defects in enumerate([(), (), (), ("missing",)]):
        cv2.imwrite(str(folder / f"{seed}.jpg"), photo(seed, *defects)[0])
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def taught(photos, tmp_path_factory):
    return Inspector(teach(Listing(photos[:3]), tmp_path_factory.mktemp("title"), print))


@pytest.mark.parametrize("condition", scene.CONDITIONS, ids=str)
def test_a_taught_title_passes_good_books_and_names_each_defect(taught, condition):
    for seed, defects in enumerate([(), *zip(DEFECTS)], 10 * scene.CONDITIONS.index(condition)):
        image, faults = photo(100 + seed, *defects, condition=condition)
        assert named(taught.inspect(image)) == faults


def test_another_titles_book_fails(taught):
    assert taught.inspect(demo_frames("books")[0]).alarms[0].cause == "another title"


def test_a_stray_frame_is_unreadable(taught):
    for seed in range(8):
        chance = Chance(seed, 43)
        image = scene.render_stray(chance, gather(chance, DESIGN)).image
        assert taught.inspect(image).verdict == "unreadable"


@pytest.mark.parametrize("shape", [(16, 16), (16, 3000), (900, 700)])
def test_noise_is_unreadable(taught, shape):
    assert (
        taught.inspect(Chance(1).integers(256, size=shape, dtype=np.uint8)).verdict == "unreadable"
    )


@pytest.mark.parametrize("zoom", [0.7, 2.5])
def test_the_cameras_resolution_does_not_matter(zoom):
    image = cv2.resize(cv2.imread(str(demo_frames("books")[1])), None, fx=zoom, fy=zoom)
    assert named(Inspector("books").inspect(image)) == [("missing", 7)]


def test_the_demo_frames_show_what_their_names_say():
    inspector = Inspector("books")
    assert [named(inspector.inspect(path)) for path in demo_frames("books")] == [
        [],
        [("missing", 7)],
        [("swapped", 3), ("upside_down", 16)],
    ]


def test_teach_then_inspect(cli, photos, tmp_path):
    title, run = tmp_path / "no: 1984", tmp_path / "run"
    assert "16 signatures" in cli("teach", *photos[:3], "--out", title).stdout
    assert cv2.imread(str(title / "title.jpg")) is not None
    assert cli("inspect", *photos, "--station", title, "--out", run).returncode == 1
    (line,) = (run / "alarms.jsonl").read_text().splitlines()
    alarm = json.loads(line)["data"]
    assert [(alarm["kind"], alarm["signature"])] == photo(3, "missing")[1]
    assert alarm["station"] == "no: 1984"
    assert (run / alarm["evidence"]).exists()
    assert alarm["message"] in (run / "report.html").read_text()


@pytest.mark.parametrize(
    ("chosen", "like", "words"),
    [
        ([0, 3, 1], "books", r"but not:\n.*3\.jpg: signature \d+ is missing"),
        ([0, 1, 1], "books", "the same photo"),
        ([0, 1, 2], "rods", "one for books"),
    ],
)
def test_teach_refuses_and_writes_nothing(photos, tmp_path, chosen, like, words):
    with pytest.raises(LinewatchError, match=words):
        teach(Listing([photos[index] for index in chosen]), tmp_path / "out", print, like=like)
    assert not (tmp_path / "out").exists()


def written(folder, title, detect="method: ladder"):
    books = FOLDER / "books"
    models = f"model: '{books / 'locator.onnx'}', tracer: '{books / 'reader.onnx'}'"
    (folder / "station.yaml").write_text(
        f"name: x\ndetect: {{{detect}, {models}, classes: [mark, fold, spine]}}\n"
        f"quality: {{title: {{{title}}}}}\n"
    )
    return folder


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("signatures: 20", "either step or positions"),
        ("signatures: 20, step: 4", "title.step"),
        ("signatures: 40, step: 0.04", "beyond the spine"),
        ("signatures: 4, positions: [0.1, 0.2, 0.3]", "4 signatures, but 3 positions"),
        ("signatures: 9, step: 0.04, tolerance: 0.03", "under half a step"),
        ("signature: 9, step: 0.04", "Did you mean 'signatures'"),
    ],
)
def test_a_faulty_title_is_explained(tmp_path, title, words):
    with pytest.raises(LinewatchError, match=words):
        load_station(written(tmp_path, title))


def test_a_title_needs_a_method_for_books(tmp_path):
    with pytest.raises(LinewatchError, match=r"needs detect\.method"):
        load_station(written(tmp_path, "signatures: 9, step: 0.04", "method: boxes"))


@pytest.mark.parametrize(
    ("seed", "title", "index", "defects"),
    [(4, 9, 2, ()), (4, 19, 2, ()), (4, 1, 1, ()), (5, 25, 9, ["unmarked"])],
    ids=["60 thin folds", "a spine as thin as a rail", "faint marks", "print in place of a mark"],
)
def test_a_hard_book_is_read_whole(taught, seed, title, index, defects):
    chance = Chance(seed, title, index, 22)
    book = gather(chance, random_design(Chance(seed, title, 22)), *defects)
    shot = scene.render(chance, book, condition=scene.CONDITIONS[(title + index // 2) % 4])
    wanted = {"mark": len(shot.printed_marks), "fold": len(shot.marks), "spine": 1}
    assert taught.finder.find(shot.image).counts() == wanted
