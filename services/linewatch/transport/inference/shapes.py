"""Sizes for the blank inputs that try a model out."""

from collections.abc import Sequence

SMALL_PX = 64


def filled(shape: Sequence[int], side_px: int = SMALL_PX) -> list[int]:
    """The least batch of a model's input, with `side_px` for each side that may have any size.

    >>> filled([-1, -1, 256, 1])
    [1, 64, 256, 1]
    """
    return [max(shape[0], 1), *(side_px if side < 0 else side for side in shape[1:])]
