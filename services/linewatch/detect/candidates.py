"""What the detector proposes for a picture of any size."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit, softmax

from linewatch.boxes import Floats, Indices, Mask, Pixels, canonical
from linewatch.detect import encoding
from linewatch.detect.backend import Backend

# Larger pictures are cut into tiles, which bounds memory. Each anchor belongs to one tile,
# which shows it a margin as wide as the network looks.
TILE_PX = 2560
MARGIN_PX = 288
_MULTIPLE_PX = max(encoding.STRIDES_PX) // 2


@dataclass(frozen=True)
class Candidates:
    boxes: Floats
    confidence: Floats
    class_shares: Floats
    long_chance: Floats
    coarse: Mask

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Mask | Indices) -> "Candidates":
        return Candidates(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "Candidates") -> "Candidates":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Candidates(*(np.concatenate(pair) for pair in pairs))


def propose(detector: Backend, image: Pixels) -> Candidates:
    """Every listed anchor's box. An object usually has several."""
    all_anchors, all_values = [], []
    for rows, own_y in _spans(image.shape[0]):
        for columns, own_x in _spans(image.shape[1]):
            outputs = detector.infer(padded(image[rows, columns]))
            anchors = outputs["anchors"][0] + np.array([columns.start, rows.start, 0, 0], np.int32)
            x, y = anchors[:, 0], anchors[:, 1]
            own = (x >= own_x.start) & (x < own_x.stop) & (y >= own_y.start) & (y < own_y.stop)
            # In a batch, the list also holds the anchors of the other frames.
            own &= outputs["values"][0, :, encoding.SCORE] > encoding.LISTING_LOGIT
            all_anchors.append(anchors[own])
            all_values.append(outputs["values"][0][own])
    anchors, values = np.concatenate(all_anchors), np.concatenate(all_values)
    return Candidates(
        canonical(encoding.decode(anchors, values)),
        confidence=expit(values[:, encoding.SCORE]),
        class_shares=softmax(values[:, encoding.CLASSES :], axis=1),
        long_chance=expit(values[:, encoding.LONG]),
        coarse=anchors[:, 2] > encoding.STRIDES_PX[0],
    )


def _spans(size_px: int) -> list[tuple[slice, range]]:
    """Along one side: what each tile shows, and the part that it answers for."""
    if size_px <= TILE_PX:
        return [(slice(0, size_px), range(size_px + MARGIN_PX))]
    tiles = -(-size_px // (TILE_PX - 2 * MARGIN_PX))
    step = -(-size_px // (tiles * max(encoding.STRIDES_PX))) * max(encoding.STRIDES_PX)
    return [
        (slice(max(start - MARGIN_PX, 0), start + step + MARGIN_PX), range(start, start + step))
        for start in range(0, size_px, step)
    ]


def padded(tile: Pixels) -> Pixels:
    """The tile as a detector takes it."""
    below, right = (-side % _MULTIPLE_PX for side in tile.shape[:2])
    if below or right:
        # A flat fill: a mirrored or smeared edge would make rods of its own.
        ground = cv2.mean(tile[::8, ::8])
        tile = np.asarray(
            cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_CONSTANT, value=ground)
        )
    return np.ascontiguousarray(tile).reshape(1, *tile.shape[:2], -1)
