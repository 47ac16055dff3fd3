import numpy as np
import pytest
import torch
from torch import nn

from linewatch import Inspector, demo_frames
from linewatch.boxes import corners
from linewatch.detect.books.dynet import SIDE_PX, DyNetFinder
from linewatch.detect.in_process import OpenVino
from linewatch.spine_plane import moved_boxes, onto
from linewatch.teaching import write_station
from linewatch_lab.books import dynet_training, scene, training
from linewatch_lab.books.dynet import Rpm, Stsm
from linewatch_lab.books.gathering import gather, random_design
from linewatch_lab.books.grading import tally
from linewatch_lab.render.chance import Chance
from tests.quality.drawn import spine

SMALL = dynet_training.Recipe()


def test_rendered_marks_are_dark_where_their_labels_are():
    chance = Chance(5)
    book = gather(chance, random_design(chance, 14), "unmarked")
    photo = scene.render(chance, book, condition=scene.CONDITIONS[0])
    x, y = photo.printed_marks[:, :2].astype(int).T
    paper = np.median(
        photo.image[*corners(photo.spine[None] * [1, 1, 0.9, 0.5, 1])[0].astype(int).T[::-1]]
    )
    assert len(x) == 13
    assert np.median(photo.image[y, x]) < 0.6 * paper


def test_dynet_has_the_papers_layers():
    assert sum(isinstance(layer, nn.Conv2d) for layer in Rpm(0.125).modules()) == 19
    heads = Stsm(0.125, 0.1).heads(torch.zeros(1, SIDE_PX, SIDE_PX, 1))
    assert [head.shape[1] for head in heads] == [13, 26, 52, 104]


def course_of(name):
    torch.manual_seed(0)
    rpm, stsm = dynet_training.courses(SMALL, scene.random_frame)
    return {
        "locator": training.locator_course(),
        "reader": training.reader_course(),
        "rpm": rpm,
        "stsm": stsm,
    }[name]


@pytest.mark.parametrize("name", ["locator", "reader", "rpm", "stsm"])
def test_each_network_learns_and_exports_faithfully(name, tmp_path):
    course = course_of(name)
    lesson = course.lesson(Chance(3))
    optimiser, losses = torch.optim.Adam(course.network.parameters(), 0.003), []
    for _ in range(12):
        optimiser.zero_grad()
        losses.append(sum(course.loss(course.network, Chance(4), [lesson] * 2).values()))
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < 0.9 * losses[0]

    course.export(tmp_path / "model.onnx")
    images = lesson.image[None, :, :, None]
    served = OpenVino((tmp_path / "model.onnx").read_bytes()).infer(images)
    wanted = course.network(torch.tensor(images))
    for key, value in zip(
        list(course.axes)[1:], wanted if name == "reader" else [wanted], strict=True
    ):
        assert served[key] == pytest.approx(value.detach().numpy(), rel=0.05, abs=0.2)


def test_a_station_can_run_dynet(tmp_path):
    station = dynet_training.station_of(*dynet_training.courses(SMALL, scene.random_frame))
    inspector = Inspector(write_station(station, tmp_path, overwrite=False))
    assert inspector.inspect(demo_frames("books")[0]).alarms[0].cause == "no book"


class Told:
    """A backend that reports these boxes, each twice, as neighbouring cells do."""

    def __init__(self, boxes):
        twice = np.column_stack([np.cos(2 * boxes[:, 4]), np.sin(2 * boxes[:, 4])])
        self.cells = np.tile(np.column_stack([np.ones(len(boxes)), boxes[:, :4], twice]), (2, 1))

    def infer(self, images):
        assert images.shape == (1, SIDE_PX, SIDE_PX, 1)
        return {"boxes": self.cells[None]}


def test_dynets_boxes_become_folds_and_marks_in_the_frame():
    chance = Chance(6)
    book = gather(chance, random_design(chance, 12), "unmarked")
    outline = spine(book.positions, 0.3, centre=(640, 512)).outline
    photo = scene.render(chance, book, outline, condition=scene.CONDITIONS[0])
    to_crop = np.linalg.inv(onto((16, 16, 400, 400), outline))
    rpm = Told(photo.spine[None] * [*[SIDE_PX / 1280] * 4, 1])
    found = DyNetFinder(rpm, Told(moved_boxes(to_crop, photo.printed_marks)), 0.5).find(photo.image)
    assert found.counts() == {"mark": 11, "fold": 12, "spine": 1}
    assert tally(found.boxes[found.among(["mark"])], photo.printed_marks, 0.3) == (11, 11, 11)


def test_a_mark_found_twice_or_far_off_is_right_once_or_never():
    truth = spine([0.2, 0.3, 0.4]).marks
    found = truth[[0, 0, 1]] + [[0] * 5, [1, 0, 0, 0, 0], [20, 0, 0, 0, 0]]
    assert tally(found, truth, 0) == (1, 3, 3)
