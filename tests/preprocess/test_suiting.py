import cv2
import numpy as np
import pytest

from linewatch.errors import UnreadableError
from linewatch.preprocess import prepare
from linewatch.preprocess.suiting import suited_to
from linewatch.station.settings import Preprocess
from tests.drawing import draw, hulls


def disc(radius_px, level):
    return cv2.circle(np.full((240, 320), 3, np.uint8), (160, 120), radius_px, level, -1)


@pytest.mark.parametrize(
    "photo",
    [disc(100, 255), disc(60, 50), cv2.GaussianBlur(draw(hulls()), (0, 0), 5)],
    ids=["blown out", "dim", "soft"],
)
def test_a_lines_own_photos_are_readable_and_a_blind_camera_is_not(photo):
    with pytest.raises(UnreadableError):
        prepare(photo, Preprocess())
    settings = suited_to([photo])
    assert prepare(photo, settings) is photo
    for blind in np.zeros_like(photo), np.full_like(photo, 255):
        with pytest.raises(UnreadableError):
            prepare(blind, settings)


def test_fair_photos_change_nothing():
    assert suited_to([draw(hulls())]) == Preprocess()
