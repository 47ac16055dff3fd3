from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linewatch import LinewatchError
from linewatch_lab.dataset import Item, Label, copies, read_dataset, survey, with_validation
from linewatch_lab.dataset.splitting import validation_rows
from tests.drawing import encoded
from tests.lab.sets import LAYOUTS, write

SHARED = Path(__file__).parents[3] / "shared/data"
BELT = cv2.resize(np.random.default_rng(0).uniform(30, 150, (24, 32)), (320, 240))


def scene(seed, parts=3):
    """A few small parts under one fixed camera, and which pixels are whose."""
    random, owner = np.random.default_rng(seed), np.zeros(BELT.shape, np.uint8)
    for number, (x, y) in enumerate(random.integers(10, (300, 220), (parts, 2)), 1):
        owner[y : y + 8, x : x + 14] = number
    return np.where(owner, 220, BELT) + random.normal(0, 2, BELT.shape), owner


def files(name, image, owner):
    size = np.array(image.shape[::-1])
    boxes = [cv2.boundingRect(np.uint8(owner == n)) for n in np.unique(owner)[1:]]
    rows = [np.array([x + w / 2, y + h / 2, w, h]) / np.tile(size, 2) for x, y, w, h in boxes]
    return {
        f"{name}.jpg": encoded(image.clip(0, 255).astype(np.uint8), ".jpg"),
        f"{name}.txt": "".join("0 {} {} {} {}\n".format(*row) for row in rows),
    }


def turned_in_frame(image):
    return np.pad(np.rot90(image[:, 40:280]), ((0, 0), (40, 40)))


def same(image):
    return image


NOISE = np.random.default_rng(1).normal(0, 12, BELT.shape)
COPIES = {
    "flipped": (same, np.fliplr),
    "turned": (same, np.rot90),
    "turned in its frame": (same, turned_in_frame),
    "squeezed": (same, lambda image: cv2.resize(image, (256, 256), interpolation=6)),
    "noisy and darker": (lambda image: 0.7 * image + NOISE, np.flipud),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_found_and_other_parts_under_the_same_camera_are_not(tmp_path, kind):
    for seed in range(12):
        write(
            tmp_path, files(f"{'val' if seed > 7 else 'train'}/{seed}", *scene(seed, seed % 4 + 1))
        )
    write(tmp_path, files("val/bare belt", *scene(99, 0)))
    (image, owner), (change, move) = scene(3, 4), COPIES[kind]
    write(tmp_path, files("val/copy", move(change(image)), move(owner)))
    found = survey(read_dataset(tmp_path))
    assert [(leak.item.path.stem, leak.other.path.stem) for leak in found.leaks] == [("copy", "3")]
    assert found.facts()["distinct_photos"] == 13


def test_a_split_that_we_make_keeps_many_copies_together(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "_LEAF", 40)  # as in a set of thousands
    for seed in range(10):
        image, owner = scene(seed)
        for number in range(12):
            move = [same, np.fliplr][number % 2]
            write(
                tmp_path,
                files(f"{number}-{seed}", move(image + NOISE * (number // 6)), move(owner)),
            )
    splits = with_validation(read_dataset(tmp_path)).splits
    train, val = ({item.path.stem[-1] for item in splits[name]} for name in ("train", "val"))
    assert (len(train), len(val), train & val) == (8, 2, set())


@given(st.lists(st.tuples(st.sampled_from([None, 0, 0, 0, 1, 2]), st.integers(1, 3)), min_size=1))
def test_a_class_in_two_groups_is_on_both_sides(groups):
    items, rows = [], []
    for class_id, count in groups:
        labels = [] if class_id is None else [Label(class_id, np.eye(2), True)]
        rows.append(list(range(len(items), len(items) + count)))
        items += [Item(Path("x.png"), labels)] * count
    held = validation_rows(items, rows)
    for class_id in {class_id for class_id, _ in groups} - {None}:
        own = [set(group) for group, (c, _) in zip(rows, groups, strict=True) if c == class_id]
        assert any(group - held for group in own)
        if len(own) > 1:
            assert any(group & held for group in own)
            assert all(group <= held or not group & held for group in own)


def test_a_single_photo_serves_twice_and_is_said_to(tmp_path):
    found = survey(read_dataset(write(tmp_path, files("only", *scene(0)))))
    assert (found.facts()["photos"], len(found.leaks)) == ({"train": 1, "val": 1}, 1)


def test_check_lists_everything_that_is_broken(cli, tmp_path):
    write(tmp_path, LAYOUTS["roboflow"])
    good = cli("check", tmp_path)
    assert good.returncode == 0
    assert "class nut 1 1 40 (40 to 40) 10" in " ".join(good.stdout.split())
    assert "background only 1 0" in " ".join(good.stdout.split())
    write(tmp_path, {"train/images/empty.png": b"junk"})
    with pytest.raises(LinewatchError, match=r"empty\.png: undecodable"):
        survey(read_dataset(tmp_path)).usable()
    write(tmp_path, {"train/labels/a.txt": "5 0.5 0.5 0.1 0.1\n" * 30, "valid/labels/b.txt": "\nx"})
    bad = cli("check", tmp_path, "--all")
    assert bad.returncode == 1
    assert all(place in bad.stdout for place in ("a.txt, line 30", "b.txt, line 2", "empty.png"))


@pytest.mark.skipif(not (SHARED / "bolts").exists(), reason="../shared/data is absent")
def test_an_exporters_real_copies_are_grouped_by_their_pixels():
    dataset = read_dataset(SHARED / "bolts")
    sources = {i.path.name.split(".rf.")[0] for items in dataset.splits.values() for i in items}
    found = survey(dataset)
    assert (found.distinct_photos, found.leaks) == (len(sources), [])


def test_a_photo_that_has_lost_a_stretch_is_broken(tmp_path):
    image, owner = (cv2.resize(np.uint8(each), (640, 480), interpolation=0) for each in scene(0))
    photo = files("train/a", image, owner)
    photo["train/a.jpg"] = photo["train/a.jpg"][:5000] + b"\xff\xd9"
    (fault,) = survey(read_dataset(write(tmp_path, photo))).dataset.faults
    assert fault.broken
    assert "is lost" in str(fault)
