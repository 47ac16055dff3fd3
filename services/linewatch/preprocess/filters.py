"""The filters that a station can ask for."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np
from cv2.typing import MatLike

from linewatch.boxes import Pixels
from linewatch.station.settings import Bilateral, Clahe, Equalise, Mean, Step


def apply_steps(image: Pixels, steps: Iterable[Step]) -> Pixels:
    for step in steps:
        image = np.asarray(_apply(image, step))
    return image


def _apply(image: Pixels, step: Step) -> MatLike:
    match step:
        case Equalise():
            return _on_brightness(image, cv2.equalizeHist)
        case Clahe():
            clahe = cv2.createCLAHE(step.clip_limit, (step.tiles, step.tiles))
            return _on_brightness(image, clahe.apply)
        case Bilateral():
            return cv2.bilateralFilter(image, step.diameter_px, step.sigma_levels, step.sigma_px)
        case Mean():
            return cv2.blur(image, (step.size_px, step.size_px))


def _on_brightness(image: Pixels, change: Callable[[MatLike], MatLike]) -> MatLike:
    if image.ndim == 2:
        return change(image)
    brightness, *colour = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
    return cv2.cvtColor(cv2.merge([change(brightness), *colour]), cv2.COLOR_YCrCb2RGB)
