"""One small data set, written in each format."""

import json

import numpy as np

from linewatch.boxes import corners
from linewatch.station.settings import Capture
from linewatch_lab.dataset import read_dataset
from tests.drawing import encoded

PHOTO = encoded(np.zeros((100, 200), np.uint8))
# What `read` gives for each of the formats below.
CONTENTS = {
    "train": {"a": [("nut", 80, 45, 120, 55), ("écrou", 10, 20, 30, 80)], "empty": []},
    "val": {"b": [("nut", 80, 45, 120, 55)]},
}
NUT, OTHER = "0 0.5 0.5 0.2 0.1\n", "1 0.1 0.5 0.1 0.6\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(path):
    dataset = read_dataset(path)

    def boxes(item):
        sample = dataset.load(item, Capture())
        points = corners(sample.boxes)
        sides = np.hstack([points.min(axis=1), points.max(axis=1)]).round(3).tolist()
        return [(dataset.classes[c], *box) for c, box in zip(sample.classes, sides, strict=True)]

    return {s: {i.path.stem: boxes(i) for i in items} for s, items in dataset.splits.items()}


def photos(train, val):
    return dict.fromkeys([f"{train}a.png", f"{train}empty.png", f"{val}b.png"], PHOTO)


def voc(*objects, size=(200, 100), name="stale.jpg"):
    lines = [
        f"<object><name>{label}</name><bndbox><xmin>{left}</xmin><ymin>{top}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>\n"
        for label, left, top, right, bottom in objects
    ]
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<annotation><filename>{name}</filename>'
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>\n"
        f"{''.join(lines)}</annotation>\n"
    )


def coco(contents, path="{}.png", **changes):
    """An entry a line. `changes` go into the last annotation."""
    images = [
        {"id": number, "file_name": path.format(name), "width": 200, "height": 100}
        for number, name in enumerate(contents)
    ]
    annotations = [
        {"image_id": number, "category_id": 3 if name == "nut" else 12, "segmentation": []}
        | {"bbox": [left, top, right - left, bottom - top]}
        for number, objects in enumerate(contents.values())
        for name, left, top, right, bottom in objects
    ]
    annotations[-1] |= changes
    categories = [
        {"id": 0, "name": "project", "supercategory": "none"},
        {"id": 3, "name": "nut", "supercategory": "project"},
        {"id": 12, "name": "écrou", "supercategory": "project"},
    ]
    keys = {"annotations": annotations, "images": images, "categories": categories}
    return json.dumps(keys, ensure_ascii=False).replace("{", "\n{").lstrip()


NAMES = "names: [nut, écrou]\n"
TRAIN, VAL = CONTENTS["train"], CONTENTS["val"]
LAYOUTS = {
    "ultralytics": photos("images/train/", "images/val/")
    | {"labels/train/a.txt": NUT + OTHER, "labels/val/b.txt": NUT}
    | {"parts.yml": "path: D:\\old\\parts\ntrain: images\\train\nval: images\\val\n" + NAMES},
    "roboflow": photos("train/images/", "valid/images/")
    | {"train/labels/a.txt": NUT + OTHER, "train/labels/empty.txt": "", "valid/labels/b.txt": NUT}
    | {"data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n" + NAMES},
    "windows case": photos("set/Images/Train/", "set/Images/Val/")
    | {"set/Labels/Train/A.TXT": NUT + OTHER, "set/Labels/Val/b.txt": NUT}
    | {"set/Data.yaml": "Train: images/train\nVal: images/val\n" + NAMES},
    "cvat lists": photos("images/x/", "images/y/")
    | {"labels/x/a.txt": NUT + OTHER, "labels/y/b.txt": NUT}
    | {"train.txt": "data/images/x/a.png\nC:\\old\\images\\x\\empty.png\n"}
    | {
        "val.txt": "./images/y/b.png",
        "data.yaml": "train: train.txt\nValidation: val.txt\n" + NAMES,
    },
    "labelimg": photos("train/", "validation/")
    | {"train/a.txt": NUT + OTHER, "validation/b.txt": NUT, "train/classes.txt": "nut\nécrou\n"},
    "voc beside": photos("train/", "val/")
    | {"train/a.xml": voc(*TRAIN["a"]), "val/b.xml": voc(*VAL["b"], size=(0, 0))},
    "voc 2012": photos("JPEGImages/", "JPEGImages/")
    | {"SegmentationClass/a.png": PHOTO, "ImageSets/Main/nut_val.txt": "a -1\n"}
    | {"Annotations/a.xml": voc(*TRAIN["a"]), "Annotations/b.xml": voc(*VAL["b"])}
    | {"ImageSets/Main/train.txt": "a\nempty\n", "ImageSets/Main/val.txt": "b\n"}
    | {"ImageSets/Main/trainval.txt": "a\nempty\nb\n"},
    "coco 2017": photos("train2017/", "val2017/")
    | {"train2017/b.png": b"a namesake", "notes.json": "{}"}
    | {"annotations/instances_train2017.json": coco(TRAIN)}
    | {"annotations/instances_val2017.json": coco(VAL, image_id="0", category_id=3.0)},
    "coco roboflow": photos("train/", "valid/")
    | {"train/_annotations.coco.json": coco(TRAIN), "valid/_annotations.coco.json": coco(VAL)},
    "coco whole and parts": photos("images/", "images/")
    | {"all.json": coco(TRAIN | VAL), "val.json": coco(VAL, "C:\\old\\images\\{}.PNG")},
}
