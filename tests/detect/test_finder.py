import numpy as np
import pytest

from linewatch import Inspector, LinewatchError
from linewatch.boxes import turn
from linewatch.detect import candidates
from linewatch.pixels import resized
from tests.drawing import draw, hulls, with_long_one


def nearest(found, truth):
    return found[np.linalg.norm(truth[:, None, :2] - found[:, :2], axis=2).argmin(axis=1)]


def test_every_hull_is_found_once_with_its_size_and_angle(hulls_inspector):
    truth = hulls((960, 1280))
    found = hulls_inspector.finder.find(draw(truth, (960, 1280))).boxes
    assert len(found) == len(truth) > 500
    error = nearest(found, truth) - truth
    assert np.abs(error[:, :2].mean(axis=0)).max() < 0.3
    assert np.abs(error[:, 2:4]).mean() < 1
    assert np.abs(turn(error[:, 4])).max() < 0.15


@pytest.mark.parametrize("length_px", [56, 80, 150, 440])
@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4, np.pi / 2, 2.7])
def test_a_long_hull_is_one_object_of_its_whole_length(hulls_inspector, length_px, angle):
    truth = with_long_one(length_px, angle)
    ends = truth[0, :2] + np.outer([-0.5, 0.5], [np.cos(angle), np.sin(angle)]) * length_px
    clear = np.linalg.norm(truth[:, None, :2] - ends, axis=2).min(axis=1) > 22
    lengths = hulls_inspector.finder.find(draw(truth[clear])).length_px
    assert lengths[lengths > 45] == pytest.approx([length_px], abs=4)


def test_hulls_end_to_end_are_not_one_long_hull(hulls_inspector):
    row = [[100 + 29.5 * i, 200 + 0.8 * (i % 2), 28, 8, 0.03 * (-1) ** i] for i in range(8)]
    found = hulls_inspector.finder.find(draw(row))
    assert len(found) == 8
    assert found.length_px.max() < 35


@pytest.mark.parametrize("length_px", [30, 200])
def test_crossed_hulls_stay_two(hulls_inspector, length_px):
    truth = np.array([[300, 240, length_px, 8, 0.3], [300, 240, length_px, 8, 1.4]])
    found = hulls_inspector.finder.find(draw(truth))
    assert sorted(found.boxes[:, 4]) == pytest.approx([0.3, 1.4], abs=0.1)
    assert found.length_px == pytest.approx([length_px] * 2, abs=4)


@pytest.mark.parametrize("zoom", [0.75, 1.5, 2])
def test_size_does_not_change_what_is_found(hulls_inspector, zoom):
    image = draw(with_long_one())
    usual, zoomed = (hulls_inspector.finder.find(i) for i in (image, resized(image, zoom)))
    assert len(zoomed) == pytest.approx(len(usual), rel=0.02)
    assert zoomed.length_px.max() / zoom == pytest.approx(usual.length_px.max(), rel=0.04)


def test_tiles_have_no_seams(hulls_inspector, monkeypatch):
    image = draw(np.vstack([[640, 480, 900, 8, 0.5], hulls((960, 1280))]), (960, 1280))
    whole = hulls_inspector.finder.find(image)
    monkeypatch.setattr(candidates, "TILE_PX", 900)
    tiled = hulls_inspector.finder.find(image)
    assert len(tiled) == len(whole)
    assert nearest(tiled.boxes, whole.boxes)[:, :4] == pytest.approx(whole.boxes[:, :4], abs=0.5)


def test_a_hull_over_the_edge_is_marked_as_cut(hulls_inspector):
    found = hulls_inspector.finder.find(
        draw([[600, 200, 300, 8, 0], [200, 300, 28, 8, 0]], (470, 630))
    )
    assert found.cut.tolist() == [True, False]
    assert found.length_px[0] == pytest.approx(180, abs=3)


@pytest.mark.parametrize(("ground", "tones"), [(40, (170, 230)), (215, (40, 80))])
@pytest.mark.parametrize("zoom", [1, 3])
def test_rods_finds_light_and_dark_parts_of_any_size(ground, tones, zoom):
    truth = hulls()
    found = Inspector("rods").finder.find(resized(draw(truth, ground=ground, tones=tones), zoom))
    assert len(found) == pytest.approx(len(truth), rel=0.02)


def test_a_class_list_that_does_not_fit_the_model_is_an_error(hulls_with):
    names = ["normal", "deformed", "pinched", "smashed", "waste", "head"]
    with pytest.raises(LinewatchError, match="names 6, but the model has 7"):
        Inspector(hulls_with(detect={"classes": names})).inspect(draw(hulls()))
