import cv2
import numpy as np
import pytest

from linewatch.station.settings import Capture
from linewatch_lab.dataset import Dataset, Item, Label
from linewatch_lab.dataset.labels import boxes_of
from linewatch_lab.render.chance import Chance
from linewatch_lab.study.augmenters import AUGMENTERS
from linewatch_lab.study.pictures import augmented, moved_label
from linewatch_lab.synthesis import write_picture

SIZE = (320, 200)
GEOMETRIC = ("rotation", "shear", "flip", "elastic", "scale")


def block(left, top, right, bottom):
    image = np.zeros((*SIZE[::-1], 3), np.uint8)
    image[top:bottom, left:right] = (250, 180, 120)
    outline = np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) / SIZE
    return image, Label(0, outline, is_upright=True)


def extent_px(label):
    return np.concatenate([label.outline.min(axis=0) * SIZE, label.outline.max(axis=0) * SIZE])


def bright_extent_px(image):
    x, y, width, height = cv2.boundingRect((image[..., 0] > 125).astype(np.uint8))
    return np.array([x, y, x + width, y + height])


@pytest.mark.parametrize("name", GEOMETRIC)
@pytest.mark.parametrize("edges", [(70, 50, 130, 74), (262, 150, 314, 196)])
def test_a_label_goes_where_its_pixels_go(name, edges):
    image, label = block(*edges)
    shifts = []
    for seed in range(12):
        changed, move = AUGMENTERS[name](Chance(seed), image)
        if moved := moved_label(label, move, SIZE):
            assert extent_px(moved) == pytest.approx(bright_extent_px(changed), abs=1.5)
            shifts.append(np.abs(extent_px(moved) - edges).max())
        else:
            assert (changed[..., 0] > 125).sum() < 0.5 * (image[..., 0] > 125).sum() * 1.5**2
    assert max(shifts) > 4


@pytest.mark.parametrize("name", sorted(set(AUGMENTERS) - set(GEOMETRIC)))
def test_the_others_change_pixels_and_move_nothing(name):
    image, label = block(70, 50, 130, 74)
    changed, move = AUGMENTERS[name](Chance(1), image)
    assert (changed.shape, changed.dtype) == (image.shape, np.uint8)
    assert np.abs(changed.astype(int) - image).max() > 2
    assert moved_label(label, move, SIZE) is label
    inside, outside = changed[54:70, 74:126], changed[54:70, 140:192]
    assert np.abs(inside.mean(axis=(0, 1)) - outside.mean(axis=(0, 1))).max() > 30


def test_an_oriented_label_keeps_its_length_when_turned():
    image, label = block(100, 90, 220, 100)
    _, move = AUGMENTERS["rotation"](Chance(3), image)
    box = boxes_of([moved_label(label, move, SIZE)], *SIZE, oriented=True)[0]
    assert box[2:4] == pytest.approx([120, 10], abs=0.1)
    assert 0.1 < box[4] < np.pi - 0.1


def test_a_label_that_mostly_leaves_the_picture_is_dropped():
    _, label = block(0, 0, 100, 50)
    assert moved_label(label, lambda points: points - (70, 0), SIZE) is None
    half = moved_label(label, lambda points: points - (50, 0), SIZE)
    assert extent_px(half) == pytest.approx([0, 0, 50, 50])


def test_copies_join_the_training_split_alone_with_their_colours(tmp_path):
    image, label = block(70, 50, 130, 74)
    write_picture(image, tmp_path / "a.png")
    items = [Item(tmp_path / "a.png", [label])]
    dataset = Dataset("d", ("part",), {"train": items, "test": items}, oriented=False)
    more = augmented(dataset, list(AUGMENTERS) * 3, 0, tmp_path / "copies")
    assert [len(split) for split in more.splits.values()] == [40, 1]  # the paper's 40 to 1,600
    flipped = more.load(
        more.splits["train"][1 + list(AUGMENTERS).index("flip")], Capture(colour=True)
    )
    x, y = flipped.boxes[0, :2].astype(int)
    assert flipped.image[y, x] == pytest.approx([250, 180, 120], abs=5)
