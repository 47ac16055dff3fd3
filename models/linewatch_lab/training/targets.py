"""Which anchors answer for which objects, and what they should say."""

from dataclasses import dataclass

import numpy as np

from linewatch.boxes import Floats, Indices, canonical, clipped, direction, local, spanning, turn
from linewatch.detect.encoding import (
    DIRECTIONS,
    LONG_ASPECT,
    REACH_PX,
    UNIT_LENGTH,
    UNIT_WIDTH,
)
from linewatch_lab.sample import VISIBLE_ENOUGH, Sample

_SECTOR = np.pi / DIRECTIONS


@dataclass(frozen=True)
class Level:
    """A grid of anchors, and the sizes that it answers for: the side of a square of that area."""

    stride_px: int
    from_px: float = 0
    up_to_px: float = np.inf


@dataclass(frozen=True)
class Targets:
    """The anchors of one level that lie on or near an object.

    `central` ones must fire. The others may or may not, so they must describe the object well.
    """

    places: Indices  # picture, direction, row, column
    central: Floats
    presence: Floats
    geometry: Floats  # the encoding's columns from LONG to TURN
    classes: Indices


def assign(batch: list[Sample], level: Level, *, chains: bool) -> Targets:
    """With `chains`, the finest level answers for a long object's pieces, not for the whole."""
    height, width = batch[0].image.shape[:2]
    stride, in_pieces = level.stride_px, chains and not level.from_px
    boxes = canonical(clipped(np.concatenate([s.boxes for s in batch]), width, height))
    picture = np.repeat(np.arange(len(batch)), [len(s.boxes) for s in batch])
    visible = np.concatenate([s.visible_share for s in batch])
    presence = np.clip((visible - VISIBLE_ENOUGH) / 0.16 + 0.5, 0, 1)
    length = np.minimum(boxes[:, 2], LONG_ASPECT * boxes[:, 3]) if chains else boxes[:, 2]
    size = np.sqrt(boxes[:, 3] * length)
    belongs = (size > level.from_px) & (size < level.up_to_px)
    source = np.flatnonzero(belongs & (presence > 0) & (boxes[:, 3] > 1))
    # Either side of a squarish object may be taken for its length.
    squarish = source[boxes[source, 2] < 1.35 * boxes[source, 3]]
    twins = boxes[squarish][:, [0, 1, 3, 2, 4]] + [0, 0, 0, 0, np.pi / 2]
    boxes, source = np.concatenate([boxes[source], twins]), np.concatenate([source, squarish])

    owner, heading, cell, distance = _anchors_near(boxes, stride, in_pieces=in_pieces)
    grid = height // stride, width // stride
    inside = ((cell >= 0) & (cell < grid[::-1])).all(axis=1)
    places = np.column_stack([picture[source[owner]], heading, cell[:, 1], cell[:, 0]])[inside]
    owner, distance = owner[inside], distance[inside]
    nearest_first = np.argsort(distance + (1 - presence[source[owner]]) * 0.5)
    keys = np.ravel_multi_index(tuple(places.T), (len(batch), DIRECTIONS, *grid))
    chosen = nearest_first[np.unique(keys[nearest_first], return_index=True)[1]]
    places, owner, distance = places[chosen], owner[chosen], distance[chosen]

    best = np.full(len(boxes), np.inf)
    np.minimum.at(best, owner, distance)
    return Targets(
        places,
        central=(distance <= np.maximum(best[owner], 1)).astype(float),
        presence=presence[source[owner]],
        geometry=_encode(boxes[owner], places, stride, in_pieces=in_pieces),
        classes=np.concatenate([s.classes for s in batch])[source[owner]],
    )


def _anchors_near(
    boxes: Floats, stride: int, *, in_pieces: bool
) -> tuple[Indices, Indices, Indices, Floats]:
    """Box, direction, cell and distance of each pairing. The distance is 1 at the core's rim."""
    along_px = np.maximum(boxes[:, 2] / 4, 0.56 * stride)
    if in_pieces:
        along_px = np.maximum(along_px, boxes[:, 2] / 2 - 9)
    across_px = np.maximum(boxes[:, 3] / 4, 0.56 * stride)
    fringe_px = 0.4 * stride
    reach = np.abs(direction(boxes[:, 4]))
    half = reach * (along_px + fringe_px)[:, None] + reach[:, ::-1] * (across_px * 1.4)[:, None]
    first = np.ceil((boxes[:, :2] - half) / stride - 0.5).astype(np.intp)
    spans = np.floor((boxes[:, :2] + half) / stride - 0.5).astype(np.intp) - first + 1
    counts = spans.prod(axis=1)
    owner = np.repeat(np.arange(len(boxes)), counts)
    rank = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)
    cell = first[owner] + np.column_stack(np.divmod(rank, spans[owner, 1]))
    along, across = local(boxes[owner], (cell + 0.5) * stride)
    offset = np.maximum(
        1 + (np.abs(along) - along_px[owner]) / fringe_px * 0.4, np.abs(across) / across_px[owner]
    )
    owner, cell, offset = (np.tile(a[offset < 1.4].T, 2).T for a in (owner, cell, offset))
    sector = boxes[owner, 4] / _SECTOR
    heading = np.floor(sector) + (np.arange(len(owner)) >= len(owner) // 2)
    distance = np.maximum(offset, np.abs(sector - heading) / 0.56)
    near = distance < 1.4
    return owner[near], heading[near].astype(np.intp) % DIRECTIONS, cell[near], distance[near]


def _encode(boxes: Floats, places: Indices, stride: int, *, in_pieces: bool) -> Floats:
    """The inverse of `linewatch.detect.encoding.decode`."""
    is_long = boxes[:, 2] > LONG_ASPECT * boxes[:, 3]
    anchors = np.zeros_like(boxes)
    anchors[:, :2], anchors[:, 4] = (places[:, [3, 2]] + 0.5) * stride, places[:, 1] * _SECTOR
    if in_pieces:
        along, half = local(boxes, anchors)[0], boxes[:, 2] / 2
        start, end = np.maximum(along - REACH_PX, -half), np.minimum(along + REACH_PX, half)
        boxes = spanning(boxes, start, end)
    return np.column_stack(
        [
            is_long,
            *(offset / stride for offset in local(anchors, boxes)),
            np.log(boxes[:, 2] / (stride * UNIT_LENGTH)),
            np.log(boxes[:, 3] / (stride * UNIT_WIDTH)),
            turn(boxes[:, 4] - anchors[:, 4]),
        ]
    )
