"""The factory paper's 13 augmenters. It gives no strengths, so those are ours.

Each takes an RGB picture, and returns another with the move that takes points into it.
"""

from collections.abc import Callable

import cv2
import numpy as np
from cv2.typing import MatLike

from linewatch.boxes import Floats, Pixels
from linewatch.pixels import grey
from linewatch_lab.render.chance import Chance

Move = Callable[[Floats], Floats]
Augmenter = Callable[[Chance, Pixels], tuple[Pixels, Move]]


def _contrast(chance: Chance, image: Pixels) -> MatLike:
    return 128 + (image - 128.0) * chance.log_between(0.5, 1.6)


def _grid_blend(chance: Chance, image: Pixels) -> MatLike:
    cells = chance.uniform(0.4, 1, chance.integers(3, 9, 2))
    return image * cv2.resize(cells, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)[..., None]


def _grey_blend(chance: Chance, image: Pixels) -> MatLike:
    alpha = chance.random((*image.shape[:2], 1), np.float32)
    return np.asarray(image * (1 - alpha) + grey(image)[..., None] * alpha)


def _motion_blur(chance: Chance, image: Pixels) -> MatLike:
    reach = max(round(max(image.shape) * chance.between(0.003, 0.012)), 1)
    streak = np.zeros((2 * reach + 1,) * 2, np.float32)
    streak[reach] = 1
    turn = cv2.getRotationMatrix2D((reach, reach), chance.between(0, 180), 1)
    kernel = cv2.warpAffine(streak, turn, streak.shape)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _solarize(chance: Chance, image: Pixels) -> MatLike:
    return np.where(image < chance.between(32, 128), 255 - image, image)


def _clahe(chance: Chance, image: Pixels) -> MatLike:
    clahe = cv2.createCLAHE(chance.between(1, 6), (int(chance.integers(3, 9)),) * 2)
    return cv2.merge([clahe.apply(channel) for channel in cv2.split(image)])


def _canny(chance: Chance, image: Pixels) -> MatLike:
    alpha, low = chance.between(0.15, 0.5), chance.between(60, 140)
    return image * (1 - alpha) + cv2.Canny(image, low, 2 * low)[..., None] * alpha


def _gaussian_blur(chance: Chance, image: Pixels) -> MatLike:
    return cv2.GaussianBlur(image, (0, 0), 0.5 + max(image.shape) * chance.between(0, 0.004))


def _rotation(chance: Chance) -> Floats:
    return np.asarray(cv2.getRotationMatrix2D((0, 0), chance.between(-45, 45), 1)[:, :2])


def _shear(chance: Chance) -> Floats:
    return np.eye(2) + np.eye(2, k=chance.choice([-1, 1])) * chance.between(-0.36, 0.36)


def _flip(chance: Chance) -> Floats:
    return np.diag(chance.permutation([-1.0, 1.0]))


def _scale(chance: Chance) -> Floats:
    return np.eye(2) * chance.log_between(0.67, 1.5)


def _elastic(chance: Chance, image: Pixels) -> tuple[Pixels, Move]:
    grain_px = max(image.shape) / 8
    fields = [chance.field(image.shape, grain_px) for _ in "xy"]
    shift = np.dstack(fields) * np.float32(grain_px * chance.between(0.04, 0.1))
    source = np.stack([*np.indices(image.shape[:2], np.float32)[::-1]], axis=2) + shift
    warped = cv2.remap(image, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def move(points: Floats) -> Floats:
        # The field says where each new pixel comes from, so it is inverted, by iteration.
        moved = points
        for _ in range(6):
            x, y = moved.astype(int).clip(0, np.array(image.shape[1::-1]) - 1).T
            moved = points - shift[y, x]
        return moved

    return np.asarray(warped), move


def _in_place(change: Callable[[Chance, Pixels], MatLike]) -> Augmenter:
    def augment(chance: Chance, image: Pixels) -> tuple[Pixels, Move]:
        return np.rint(change(chance, image)).clip(0, 255).astype(np.uint8), lambda points: points

    return augment


def _about_centre(draw: Callable[[Chance], Floats]) -> Augmenter:
    def augment(chance: Chance, image: Pixels) -> tuple[Pixels, Move]:
        linear, centre = draw(chance), np.array(image.shape[1::-1]) / 2
        # OpenCV counts from the middle of the first pixel, and we from its corner.
        matrix = np.column_stack([linear, (np.eye(2) - linear) @ (centre - 0.5)])
        warped = np.asarray(cv2.warpAffine(image, matrix, image.shape[1::-1]), np.uint8)
        return warped, lambda points: (points - centre) @ linear.T + centre

    return augment


AUGMENTERS: dict[str, Augmenter] = {
    "contrast": _in_place(_contrast),
    "grid-blend": _in_place(_grid_blend),
    "grey-blend": _in_place(_grey_blend),
    "motion-blur": _in_place(_motion_blur),
    "solarize": _in_place(_solarize),
    "rotation": _about_centre(_rotation),
    "shear": _about_centre(_shear),
    "clahe": _in_place(_clahe),
    "canny": _in_place(_canny),
    "flip": _about_centre(_flip),
    "elastic": _elastic,
    "scale": _about_centre(_scale),
    "gaussian-blur": _in_place(_gaussian_blur),
}
