"""Data sets, studies, results and exports that the workshop reads, spoiled or past a limit."""

import json
import os
import zipfile
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest

from linewatch.capture.decoding import MAX_FILE_BYTES
from linewatch.console import false_alarms
from linewatch.errors import LinewatchError
from linewatch.station.detection import MAX_CLASS_CHARACTERS, MAX_CLASSES
from linewatch.station.settings import Capture
from linewatch_lab.dataset import coco, files, read_dataset, voc, yolo
from linewatch_lab.relabelling import cases, sources
from tests.console import made
from tests.drawing import encoded
from tests.limits.capped import capped
from tests.limits.hostile import damaged, every_change, right_or_refused

PHOTO = encoded(np.full((40, 60), 128, np.uint8))
COCO = {
    "images": [{"id": 1, "file_name": "a.png", "width": 60, "height": 40}],
    "categories": [{"id": 1, "name": "nut", "supercategory": "part"}],
    "annotations": [
        {
            "id": 1,
            "image_id": 1,
            "category_id": 1,
            "bbox": [5, 5, 20, 10],
            "segmentation": [],
            "attributes": {"rotation": 10},
        }
    ],
}
SEGMENTATIONS = [[5, 5, 30, 5, 30, 20]], {"size": [40, 60], "counts": [45, 9, 31, 9]}
VOC = (
    "<?xml version='1.0' encoding='utf-8'?><annotation><filename>a.png</filename>"
    "<size><width>60</width><height>40</height></size><object><name>nut</name><bndbox>"
    "<xmin>5</xmin><ymin>5</ymin><xmax>25</xmax><ymax>15</ymax></bndbox></object><object><name>b"
    "</name><robndbox><cx>9</cx><cy>9</cy><w>8</w><h>4</h><angle>1</angle></robndbox></object>"
    "</annotation>"
)
YOLO = "0 0.5 0.5 0.2 0.1\n0 0.1 0.1 0.5 0.1 0.5 0.3 0.1 0.3\n"
DATA = {"path": ".", "train": ["images"], "val": "list.txt", "names": {"0": "nut"}}
WORDS = (
    "nan",
    "inf",
    "e999",
    "-",
    "9" * 5000,
    "\\ud800",
    "\\u0000",
    "&#0;",
    "&a;",
    "[",
    '"',
    " ",
    "\n",
)


def read(folder, texts):
    """Whatever is accepted must be fit to train on."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    (folder / "images" / "a.png").write_bytes(PHOTO)
    for name, text in texts.items():
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    dataset = read_dataset(folder)
    assert "\0" not in "".join(dataset.classes).encode().decode()
    for item in (item for items in dataset.splits.values() for item in items):
        sample = dataset.load(item, Capture())
        assert np.isfinite(sample.boxes).all()
        assert set(sample.classes) <= set(range(len(dataset.classes)))
    return dataset


@capped
def test_coco_with_any_odd_value_is_refused_or_fit_to_train_on(tmp_path):
    assert read(tmp_path, {"train.json": json.dumps(COCO)}).classes == ("nut",)
    changes = list(every_change(COCO))
    for segmentation in SEGMENTATIONS:
        changes += [
            (what, COCO | {"annotations": [COCO["annotations"][0] | part]})
            for what, part in every_change({"segmentation": segmentation})
        ]
    for what, keys in changes:
        with right_or_refused(what):
            read(tmp_path, {"train.json": json.dumps(keys)})


@capped
def test_data_yaml_with_any_odd_value_is_refused_or_fit_to_train_on(tmp_path):
    others = {"images/a.txt": YOLO, "list.txt": "images/a.png"}
    assert len(read(tmp_path / "set", others | {"data.yaml": json.dumps(DATA)}).splits) == 2
    for what, keys in every_change(DATA):
        with right_or_refused(what):
            read(tmp_path / "set", {"data.yaml": json.dumps(keys)})


@capped
def test_a_damaged_label_file_is_refused_or_fit_to_train_on(tmp_path):
    packed = COCO["annotations"][0] | {"segmentation": {"size": [40, 60], "counts": "]19o00"}}
    sets = [
        {"images/a.txt": YOLO, "classes.txt": "nut\nbolt\n"},
        {"images/a.txt": YOLO, "list.txt": "./images/a.png\n", "data.yaml": json.dumps(DATA)},
        {"a.xml": VOC},
        {"train.json": json.dumps(COCO | {"annotations": [packed]}, indent=1)},
    ]
    for number, texts in enumerate(sets):
        for name in texts.keys() - {"data.yaml"}:
            for spoiled in damaged(texts[name].encode(), 70, WORDS):
                with right_or_refused(spoiled):
                    read(tmp_path / str(number), texts | {name: spoiled})


@capped
def test_a_data_set_past_a_limit_is_refused(tmp_path):
    def named(*names):
        categories = [{"id": n + 1, "name": name} for n, name in enumerate(names)]
        return {"train.json": json.dumps(COCO | {"categories": categories})}

    def nested(depth):
        inner = "<a>" * (depth - 1) + "</a>" * (depth - 1)
        return {"a.xml": VOC.replace("<size>", f"{inner}<size>")}

    def deep(parts):
        return {"images/a.txt": YOLO, "data.yaml": f"names: [a]\ntrain: {'a/' * (parts - 1)}images"}

    limits = [
        (MAX_CLASSES, lambda n: named(*map(str, range(n)))),
        (MAX_CLASS_CHARACTERS, lambda n: named("x" * n)),
        (voc.MAX_DEPTH, nested),
        (files.MAX_LINES, lambda n: {"images/a.txt": "\n" * (n - 2) + YOLO}),
        (yolo.MAX_UNNAMED_CLASSES - 1, lambda n: {"images/a.txt": f"{n} 0.5 0.5 0.2 0.1"}),
    ]
    for number, (limit, texts) in enumerate(limits):
        read(tmp_path / str(number), texts(limit))
        with pytest.raises(LinewatchError, match=f"{limit:,}"):
            read(tmp_path / str(number), texts(limit + 1))
    with pytest.raises(LinewatchError, match=f"limit of {files.MAX_PATH_PARTS} folders"):
        read(tmp_path / "deep", deep(files.MAX_PATH_PARTS + 1))
    with pytest.raises(LinewatchError, match=f"and {coco.MAX_BAD_ENTRIES - 19} more"):
        read(tmp_path / "bad", {"train.json": json.dumps(COCO | {"annotations": [{}] * 100_000})})
    files.MAX_FILES = 2
    read(tmp_path / "many", {"images/a.txt": YOLO})
    with pytest.raises(LinewatchError, match="limit of 2 files"):
        read(tmp_path / "many", {"classes.txt": "nut"})


@capped
def test_a_label_file_that_is_huge_or_a_pipe_is_not_read(tmp_path):
    sizes = {"images/a.txt": files.MAX_LABEL_BYTES, "a.xml": files.MAX_LABEL_BYTES}
    for number, (name, limit) in enumerate((sizes | {"train.json": coco.MAX_BYTES}).items()):
        (file := tmp_path / str(number) / name).parent.mkdir(parents=True)
        os.mkfifo(file)
        with pytest.raises(LinewatchError, match="a pipe"):
            read(tmp_path / str(number), {})
        file.unlink()
        file.touch()
        os.truncate(file, limit + 1)
        with pytest.raises(LinewatchError, match=f"limit of {limit >> 20} MiB"):
            read(tmp_path / str(number), {})


@capped
def test_20000_photos_of_one_name_are_each_found(tmp_path):
    photos = [tmp_path / "images" / str(number) / "frame.jpg" for number in range(20_000)]
    index = files.Photos(photos)
    for photo in photos:
        assert index.find("frame.jpg", tmp_path / "Annotations" / photo.parent.name) == photo
    assert index.find("a/" * 200_000 + "7/frame.jpg", tmp_path) == photos[7]


@capped
def test_any_line_of_results_is_offered_or_counted_as_none(tmp_path):
    (tmp_path / "a.jpg").write_bytes(PHOTO)
    good = json.loads(made.result([50], source=str(tmp_path / "a.jpg")))
    lines = [json.dumps(keys) for _, keys in every_change(good)] + ["[" * 100_000, "\0", "1"]
    for line in lines:
        (tmp_path / "results.jsonl").write_text(line)
        skipped = Counter()
        with right_or_refused(line):
            offers = sources.from_source(str(tmp_path), tmp_path, skipped)
            chosen = cases.choose(offers, None, 0.6, 10, skipped)
            assert len(chosen) + skipped.total() == 1
            assert all(np.isfinite(case.boxes).all() for case in chosen)


def note():
    marks = {"false_alarms": ["a"], "incident": "i", "marked_at": "", "marked_by": ""}
    return {
        "format_version": 1,
        "result": json.loads(
            made.result([50], id="a1", captured_at=datetime(2030, 1, 1, tzinfo=UTC))
        ),
    } | marks


@capped
def test_a_damaged_zip_of_false_alarms_is_refused_or_read(tmp_path):
    archive = b"".join(false_alarms.zipped([(note(), PHOTO)]))
    for backwards in damaged(archive[::-1], 500, head=130):  # the list of its files is at the end
        (tmp_path / "a.zip").write_bytes(backwards[::-1])
        with right_or_refused(backwards[::-1]):
            list(false_alarms.false_alarms(str(tmp_path / "a.zip")))


@capped
def test_a_zip_bomb_is_refused_from_its_list_or_not_inflated(tmp_path):
    zeros = b"\0" * 2**20
    for name, stated, words in (
        ("a1.json", false_alarms.MAX_NOTE_BYTES + 1, "limit of 64 MiB"),
        ("a1.png", MAX_FILE_BYTES + 1, "limit of 512 MiB"),
        ("a1.png", 10, "not a console's whole"),
    ):
        with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for each, content in ({"a1.json": json.dumps(note())} | {name: zeros}).items():
                archive.writestr(each, content)
            archive.getinfo(name).file_size = stated
        with pytest.raises(LinewatchError, match=words):
            list(false_alarms.false_alarms(str(tmp_path / "a.zip")))
