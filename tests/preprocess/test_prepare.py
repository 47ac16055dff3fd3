import re

import cv2
import numpy as np
import pytest

from linewatch.errors import UnreadableError
from linewatch.preprocess import prepare
from linewatch.preprocess.readability import reduced, sharpness
from linewatch.station.settings import Preprocess
from tests.drawing import draw, hulls

HEAP = draw(hulls())
ONE = draw(hulls()[:1] + np.array([200, 200, 0, 0, 0]))
NOISE = np.random.default_rng(0).normal(0, 2.5, HEAP.shape)


def pixels(levels):
    return np.clip(levels, 0, 255).astype(np.uint8)


CROWD = draw(np.random.default_rng(0).uniform((0, 0, 25, 8, 0), (640, 480, 31, 8, 3), (400, 5)))
MOTTLING = cv2.resize(np.random.default_rng(0).normal(0, 0.1, (6, 8)), (640, 480), interpolation=2)
BLIND = {
    "black": [np.zeros_like(HEAP), pixels(4 + NOISE), pixels(HEAP * 0.08)],
    "washed out": [np.full_like(HEAP, 255), pixels(HEAP * 5.0), pixels(HEAP * 0.1 + 228)],
    "blurred": [
        *(cv2.GaussianBlur(HEAP, (0, 0), sigma) for sigma in (5, 8, 16)),
        cv2.GaussianBlur(ONE, (0, 0), 6),
        pixels(cv2.GaussianBlur(HEAP, (0, 0), 8) + NOISE),
        *(pixels(cv2.GaussianBlur(CROWD, (0, 0), sigma) + 2 * NOISE) for sigma in (12, 16)),
        cv2.blur(HEAP, (25, 1)),
    ],
}


@pytest.mark.parametrize(
    ("cause", "index"), [(cause, i) for cause, images in BLIND.items() for i in range(len(images))]
)
def test_a_blind_frame_is_unreadable_even_when_equalised(cause, index):
    with pytest.raises(UnreadableError) as refusal:
        prepare(BLIND[cause][index], Preprocess(steps=[{"step": "equalise"}]))
    assert refusal.value.cause == cause


READABLE = {
    "empty table": draw([]),
    "unevenly lit empty table": pixels(np.linspace(50, 140, 640) + NOISE),
    "mottled empty table": pixels(70 * np.exp(MOTTLING) + NOISE),
    "one hull": ONE,
    "slightly soft": cv2.GaussianBlur(HEAP, (0, 0), 1.5),
    "dim": pixels(HEAP * 0.4),
}


@pytest.mark.parametrize("name", READABLE)
def test_a_fair_frame_is_passed_on_untouched(name):
    assert prepare(READABLE[name], Preprocess()) is READABLE[name]


def test_a_sharpness_just_under_its_limit_is_not_shown_as_the_limit():
    limit = np.ceil(sharpness(*reduced(HEAP)) * 1000) / 1000
    with pytest.raises(UnreadableError) as refusal:
        prepare(HEAP, Preprocess(min_sharpness=limit))
    shown, shown_limit = map(float, re.findall(r"0\.\d+", str(refusal.value)))
    assert shown < shown_limit


def test_a_white_ground_is_allowed_only_behind_silhouettes():
    backlit = draw(hulls(), ground=255, tones=(20, 50))
    assert prepare(backlit, Preprocess(backlit=True)) is backlit
    for image, settings in [
        (backlit, Preprocess()),
        (pixels(HEAP * 5.0), Preprocess(backlit=True)),
    ]:
        with pytest.raises(UnreadableError, match="washed out"):
            prepare(image, settings)


@pytest.mark.parametrize("image", [HEAP, np.dstack([HEAP] * 3)], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("step", "noisier"),
    [("equalise", True), ("clahe", True), ("bilateral", False), ("mean", False)],
)
def test_filters_stretch_or_smooth(image, step, noisier):
    filtered = prepare(image, Preprocess(steps=[{"step": step}]))
    assert filtered.shape == image.shape
    change = filtered[:8].std() / image[:8].std()
    assert change > 1.4 if noisier else change < 0.7


def test_a_region_outside_the_frame_is_not_silently_shrunk():
    region = {"x_px": 600, "y_px": 0, "width_px": 100, "height_px": 100}
    with pytest.raises(UnreadableError, match="outside this 640 x 480 frame"):
        prepare(HEAP, Preprocess(region=region))
