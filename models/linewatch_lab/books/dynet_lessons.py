"""What DYNet's two networks learn from, and their loss."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linewatch.boxes import Floats, corners, direction, local, turn
from linewatch.detect.books.dynet import SIDE_PX, region_view, whole_view
from linewatch.pixels import grey
from linewatch.spine_plane import moved_boxes
from linewatch_lab.books.dynet import Boxes, Rpm, Stsm
from linewatch_lab.books.lessons import Lesson
from linewatch_lab.books.scene import MARK, SPINE
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample

# STSM learns from windows of this side round a mark, as most of its picture is plain paper.
_WINDOW_PX = 160


def rpm_lesson(sample: Sample) -> Lesson:
    square, to_frame = whole_view(grey(sample.image))
    return Lesson(
        square, moved_boxes(np.linalg.inv(to_frame), sample.boxes[sample.classes == SPINE])
    )


def stsm_lesson(chance: Chance, sample: Sample) -> Lesson:
    """With or without the region's crop and NRAM, so that one network serves the whole ablation."""
    image, clean = grey(sample.image), chance.happens(0.6)
    marks, spines = (sample.boxes[sample.classes == kind] for kind in (MARK, SPINE))
    if len(spines):
        crossing = np.abs(turn(marks[:, 4] - spines[0, 4])) > np.pi / 4
        marks[crossing] = marks[crossing][:, [0, 1, 3, 2, 4]] + [0, 0, 0, 0, np.pi / 2]
    if len(spines) and chance.happens(0.65):
        outline = corners(spines)[0, [2, 3, 0, 1]] + chance.normal(0, 1.5, (4, 2))
        square, to_frame = region_view(image, outline, clean=clean)
    else:
        square, to_frame = whole_view(image, clean=clean)
    return Lesson(square, moved_boxes(np.linalg.inv(to_frame), marks))


def rpm_loss(network: Rpm, chance: Chance, lessons: list[Lesson]) -> dict[str, Tensor]:
    varied = []
    for lesson in lessons:
        angle, zoom = chance.sometimes(0.6, 0, 2 * np.pi), chance.between(0.85, 1.1)
        varied.append(
            _viewed(chance, lesson, zoom * direction(angle + np.array([0, np.pi / 2])), SIDE_PX, 20)
        )
    return _loss(network, varied, reach=0.25)


def stsm_loss(network: Stsm, chance: Chance, lessons: list[Lesson]) -> dict[str, Tensor]:
    flips = (np.diag(chance.choice([-1.0, 1.0], 2)) for _ in lessons)
    varied = [
        _viewed(chance, x, flip, _WINDOW_PX, 60) for x, flip in zip(lessons, flips, strict=True)
    ]
    return _loss(network, varied, reach=0)


def _viewed(chance: Chance, lesson: Lesson, linear: Floats, side_px: int, slack_px: int) -> Lesson:
    """A square with one of the boxes near its middle, after this turn or flip."""
    focus = chance.choice(lesson.truth[:, :2]) if len(lesson.truth) else np.full(2, SIDE_PX / 2)
    shift = (side_px / 2 + chance.uniform(-slack_px, slack_px, 2) - linear @ focus).round()
    matrix = np.vstack([np.column_stack([linear, shift]), [0, 0, 1]])
    by_centres = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    image = cv2.warpAffine(lesson.image, by_centres, (side_px, side_px))
    boxes = moved_boxes(matrix, lesson.truth)
    inside = ((boxes[:, :2] > 0) & (boxes[:, :2] < side_px)).all(axis=1)
    return Lesson(
        np.asarray(cv2.convertScaleAbs(image, alpha=chance.between(0.8, 1.1))), boxes[inside]
    )


def _loss(network: Boxes, lessons: list[Lesson], reach: float) -> dict[str, Tensor]:
    """Confidence, place and IoU. A box's cells are its nearest, and any within `reach` lengths."""
    device, side_px = next(network.parameters()).device, len(lessons[0].image)
    levels = network.heads(
        torch.tensor(np.stack([x.image for x in lessons]), device=device)[..., None]
    )
    strides = np.array([side_px / level.shape[1] for level in levels])
    grids = [(np.indices(x.shape[1:3])[::-1].reshape(2, -1).T + 0.5) for x in levels]
    stride = np.repeat(strides, [len(grid) for grid in grids])
    centres = np.concatenate(grids) * stride[:, None]
    cells = torch.cat([level.flatten(1, 2) for level in levels], dim=1)
    owners = np.full((*cells.shape[:2], 5), np.nan)
    for owner, lesson in zip(owners, lessons, strict=True):
        for box in lesson.truth:
            suited = strides[np.abs(np.log(min(box[2:4]) / 2.5 / strides)).argmin()]
            along, across = np.abs(local(box, centres))
            distance = np.where(stride == suited, np.hypot(along, across), np.inf)
            near = (along < max(reach * box[2], suited)) & (
                across < max(0.3 * box[3], suited * 0.4)
            )
            owner[(near & (stride == suited)) | (distance == distance.min())] = box
    owned = torch.tensor(~np.isnan(owners[..., 0]), device=device)
    truth, found = cells.new_tensor(owners)[owned], cells[owned]
    count = max(len(truth), 1)
    objectness = functional.binary_cross_entropy_with_logits(
        cells[..., 0], owned.float(), reduction="sum"
    )

    cos, sin, size = truth[:, 4].cos(), truth[:, 4].sin(), found[:, 3:5]
    dx, dy = (found[:, 1:3] - truth[:, :2]).unbind(1)
    gap = torch.stack([dx * cos + dy * sin, dy * cos - dx * sin], dim=1).abs()
    shared = torch.minimum((size + truth[:, 2:4]) / 2 - gap, torch.minimum(size, truth[:, 2:4]))
    overlap = shared.clamp(min=0).prod(1)
    iou = overlap / (size.prod(1) + truth[:, 2:4].prod(1) - overlap)
    twice = torch.stack([cos**2 - sin**2, 2 * sin * cos], dim=1)
    place = gap / truth[:, 2:4] + (size / truth[:, 2:4]).log().abs() + (found[:, 5:] - twice).abs()
    return {
        "confidence": objectness / count,
        "place": place.sum() / count,
        "iou": (1 - iou).sum() / count,
    }
