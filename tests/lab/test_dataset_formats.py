import io
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from linewatch import LinewatchError
from linewatch.station.settings import Capture
from linewatch_lab.dataset import read_dataset
from tests.lab.sets import CONTENTS, LAYOUTS, NUT, PHOTO, TRAIN, VAL, coco, read, voc, write

SAVED = {
    "plain": lambda text: text.encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: (text + "\n\n").replace("\n", "\r\n").encode("utf-16"),
    "mac": lambda text: unicodedata.normalize("NFD", text).encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_however_it_is_saved(tmp_path, layout, saved):
    files = {k: SAVED[saved](v) if isinstance(v, str) else v for k, v in LAYOUTS[layout].items()}
    assert read(write(tmp_path, files)) == CONTENTS
    dataset = read_dataset(tmp_path)
    assert (dataset.classes, dataset.oriented) == (("nut", "écrou"), False)


def test_one_coco_file_can_be_named(tmp_path):
    write(tmp_path, LAYOUTS["coco 2017"])
    assert read(tmp_path / "annotations/instances_val2017.json") == {"val": VAL}


def test_nothing_beside_the_named_folder_is_read(tmp_path, monkeypatch):
    write(tmp_path / "other", LAYOUTS["voc 2012"])
    monkeypatch.chdir(write(tmp_path / "annotations", LAYOUTS["voc beside"]))
    assert read(Path()) == CONTENTS


def only_box(folder, files):
    dataset = read_dataset(write(folder, {"b.png": PHOTO} | files))
    assert dataset.oriented
    return dataset.load(dataset.splits["train"][0], Capture()).boxes[0]


@pytest.mark.parametrize("kind", ["polygon", "mask", "cvat coco", "cvat voc", "rolabelimg"])
def test_a_turned_object_keeps_its_length_and_angle(tmp_path, kind):
    points = cv2.boxPoints(((100, 50), (80, 10), 30))
    polygon = [points.ravel().tolist()]
    packed = coco_mask.frPyObjects(polygon, 100, 200)[0]["counts"].decode()
    plain = voc(("nut", 60, 45, 140, 55))
    rotation = "<attribute><name>rotation</name><value>30.0</value></attribute>"
    turned = "<robndbox><cx>100</cx><cy>50</cy><w>80</w><h>10</h><angle>0.5236</angle></robndbox>"
    files = {
        "polygon": {"x.json": coco(VAL, segmentation=polygon)},
        "mask": {"x.json": coco(VAL, segmentation={"size": [100, 200], "counts": packed})},
        "cvat coco": {"x.json": coco(VAL, bbox=[60, 45, 80, 10], attributes={"rotation": 30})},
        "cvat voc": {
            "b.xml": plain.replace("</object>", f"<attributes>{rotation}</attributes></object>")
        },
        "rolabelimg": {"b.xml": plain.replace("</object>", f"{turned}</object>")},
    }
    box = only_box(tmp_path, files[kind])
    assert box[:4] == pytest.approx([100, 50, 80, 10], abs=1.5 if kind == "mask" else 0.01)
    assert box[4] == pytest.approx(np.radians(30), abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_mask_is_read_as_pycocotools_wrote_it(tmp_path, seed):
    random, mask = np.random.default_rng(seed), np.zeros((100, 200), np.uint8, order="F")
    for left, top in random.integers(-30, (190, 90), (3, 2)):
        mask[max(top, 0) : top + 150 // (seed + 1), max(left, 0) : left + 40] = 1
    runs = coco_mask.encode(mask)
    text = coco(VAL, segmentation=runs | {"counts": runs["counts"].decode()})
    dataset = read_dataset(write(tmp_path, {"b.png": PHOTO, "x.json": text}))
    outline = dataset.splits["train"][0].labels[0].outline * (200, 100)
    assert [*outline.min(axis=0), *np.ptp(outline, axis=0)] == pytest.approx(coco_mask.toBbox(runs))


def test_a_box_written_as_a_polygon_is_still_a_box(tmp_path):
    text = coco(VAL, segmentation=[[80, 45, 120, 45, 120, 55, 80, 55]])
    assert not read_dataset(write(tmp_path, {"b.png": PHOTO, "x.json": text})).oriented


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_labels_follow_an_exif_rotation_that_their_tool_ignored(tmp_path, orientation, kind):
    pixels, exif, file = np.zeros((100, 200), np.uint8), Image.Exif(), io.BytesIO()
    pixels[8:24, 16:64], exif[274] = 255, orientation
    Image.fromarray(pixels).save(file, kind, exif=exif)
    write(tmp_path, {f"b.{kind}": file.getvalue(), "b.xml": voc(("nut", 16, 8, 64, 24))})
    dataset = read_dataset(tmp_path)
    sample = dataset.load(dataset.splits["train"][0], Capture())
    assert sample.boxes[0, :2] == pytest.approx(np.argwhere(sample.image > 128).mean(0)[::-1] + 0.5)


def test_labels_follow_a_photo_that_was_resized(tmp_path):
    write(tmp_path, {"b.png": PHOTO, "b.xml": voc(("nut", 160, 90, 240, 110), size=(400, 200))})
    assert read(tmp_path) == {"train": VAL}


LAUGHS = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 9}">' for n in range(12))
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
MERGES = ALIASES.replace("[x]", "{x: 1}").replace("[", "{<<: [").replace("]", "]}")
GOOD = ("nut", 80, 45, 120, 55)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.xml",
            voc(GOOD, ("nut", "1,5", 2, 3, 4)),
            "line 4: <xmin> must hold a number, not '1,5'",
        ),
        ("a.xml", voc(GOOD, ("", 1, 2, 3, 4)), "line 4: the object has no <name>"),
        ("a.xml", voc(("nut", "nan", 2, 3, 4)), "line 3: <xmin> must hold a number"),
        ("a.xml", voc(GOOD, ("a & b", 1, 2, 3, 4)), "line 4: not valid XML"),
        ("a.xml", "\n\n" + voc(("", 1, 2, 3, 4)), "line 5: the object has no <name>"),
        ("a.xml", voc(("écrou", 1, 2, 3, 4)).encode("cp1252"), "line 3: not valid XML in UTF-8"),
        ("a.xml", voc(GOOD, size=(100, 200)), "turned after it was labelled"),
        ("a.xml", voc(("nut", 0.4, 0.45, 0.6, 0.55)), "line 3: .*must be in pixels"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY a0 "x">{LAUGHS}]><a>&a12;</a>', "may not declare XML"),
        ("a.xml", "<a>" * 100_000, "deeper than the limit"),
        ("x.json", coco(TRAIN, id=7, category_id=4), "line 3: annotation 7: no category has"),
        ("x.json", coco(TRAIN, image_id=4), "line 3: no image has the id 4"),
        ("x.json", coco(TRAIN, bbox=[1, 2, "x", 4]), "line 3: entry 2 of 'annotations': bbox"),
        ("x.json", coco(TRAIN, bbox=[1, 2, -3, 4]), "line 3: the box has a negative width"),
        ("x.json", coco(TRAIN, bbox=[0.1, 0.2, 0.3, 0.4]), "line 3: .*must be in pixels"),
        ("x.json", coco(TRAIN, segmentation={"size": [9, 9], "counts": [1, 99]}), "do not fit"),
        ("x.json", coco(TRAIN)[:-40], r"line \d: not valid JSON"),
        ("x.json", coco(TRAIN).encode("cp1252"), "line 8 is not UTF-8"),
        ("x.json", '{"images": [], "categories": ' + "[" * 100_000, "nests too deeply"),
        ("data.yaml", ALIASES + "train: *a12\nnames: [a]", "aliases"),
        ("data.yaml", ALIASES + "names: *a12", "aliases"),
        ("data.yaml", MERGES, "aliases"),
        ("data.yaml", "names: {[[a]]: a}", "not valid YAML"),
        ("data.yaml", "train: [[a]]", "must each name a folder"),
        ("train.json", "", "line 1: not valid JSON"),
        ("data.yaml", "names: " + "[" * 5000, "not valid YAML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_named_with_its_line(tmp_path, name, text, message):
    with pytest.raises(LinewatchError, match=f"{name}.*{message}"):
        read_dataset(write(tmp_path, {"a.png": PHOTO, "empty.png": PHOTO, name: text}))


def test_what_marks_no_object_is_left_out_and_listed(tmp_path):
    labels = NUT + "0 0.5 0.5 0 0.1\n0 0.5 -0.2 0.1 0.1\n" + NUT
    write(tmp_path, {"b.png": PHOTO, "b.txt": labels, "gone.txt": NUT, "classes.txt": "nut"})
    assert read(tmp_path) == {"train": VAL}
    places = [(fault.path.name, fault.line) for fault in read_dataset(tmp_path).faults]
    assert places == [("b.txt", 2), ("b.txt", 3), ("gone.txt", None), ("b.png", None)]


def test_a_missing_split_is_not_replaced_by_another(tmp_path):
    files = {"images/a.png": PHOTO, "labels/a.txt": NUT}
    write(tmp_path, files | {"data.yaml": "train: images\nval: valid/images\nnames: [nut]"})
    with pytest.raises(LinewatchError, match="found no 'valid/images'"):
        read_dataset(tmp_path)
