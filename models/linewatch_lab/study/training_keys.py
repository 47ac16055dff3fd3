"""The keys of a study that trains."""

import math
import re
from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from linewatch.detect.books.dynet import SIDE_PX
from linewatch.station.settings import Step
from linewatch_lab.render.scenes import SCENES
from linewatch_lab.study import own_models, torchvision_models, yolo
from linewatch_lab.study.augmenters import AUGMENTERS
from linewatch_lab.study.model import Model, Order
from linewatch_lab.study.pictures import Render
from linewatch_lab.study.trial import Trial, name_or_path, one_of
from linewatch_lab.training.fit import Budget

TRAINERS: dict[str, Callable[[Order], Model]] = {
    **dict.fromkeys(own_models.NETWORKS, own_models.train_detector),
    **dict.fromkeys(own_models.DYNETS, own_models.train_dynet),
    **dict.fromkeys(yolo.NAMES, yolo.train),
    **dict.fromkeys(torchvision_models.NAMES, torchvision_models.train),
}
ORIENTED = (*own_models.NETWORKS, *own_models.DYNETS, *yolo.ORIENTED)
STARTS = ("default", "scratch", *SCENES)
# Below these, a network has too few cells for its queries or its last layers.
_LEAST_PX = {"rtdetr-l": 128, "rtdetr-x": 128, "yolov5x6": 128, "ssd-vgg16": 300}


def _listed(value: object) -> object:
    """One value needs no brackets."""
    return [] if value in (None, "none") else value if isinstance(value, list | tuple) else [value]


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not (match := re.fullmatch(pattern, text.strip().lower())) or not float(match[1]):
            raise ValueError(advice)
        return f"{float(match[1]):.10g} {match[2]}".strip()

    return AfterValidator(check)


_Budget = _matching(
    r"(\d{1,8}(?:\.\d+)?) *(step|epoch|minute)s?", "write '300 steps', '100 epochs' or '10 minutes'"
)
_Images = _matching(r"(\d{1,8}) *(%?)", "write a number of pictures, or a share such as 50%")
_Step = Annotated[Step, BeforeValidator(lambda v: {"step": v} if isinstance(v, str) else v)]
_Augmenters = Annotated[
    tuple[Annotated[str, one_of(AUGMENTERS)], ...],
    BeforeValidator(lambda value: list(AUGMENTERS) if value == "all" else _listed(value)),
]


class TrainingKeys(Trial):
    data: Annotated[str, name_or_path(SCENES)]
    render: Render = Render()
    train_on: Annotated[str, name_or_path(("data", *SCENES))] = "data"
    only: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    classes: Literal["together", "alone", "merged"] = "together"
    upright: bool = False
    images: Annotated[str, _Images] = "100 %"
    preprocess: Annotated[tuple[_Step, ...], BeforeValidator(_listed)] = ()
    augmenters: _Augmenters = ()
    copies: Annotated[int, Field(ge=1, le=100)] = 3
    augment: bool = True
    model: Annotated[str, one_of(TRAINERS)] = "linewatch"
    resolution: Annotated[int, Field(ge=64, le=4096, multiple_of=32)] | None = None
    start: Annotated[str, name_or_path(STARTS)] = "default"
    budget: Annotated[str, _Budget] = "300 step"
    batch: Annotated[int, Field(ge=2, le=1024)] = 8

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if self.resolution and self.resolution < (least := _LEAST_PX.get(self.model, 0)):
            raise ValueError(f"{self.model} needs a resolution of {least} or more")
        if self.train_on != "data" and self.classes != "merged":
            raise ValueError("train_on needs 'classes: merged', as the two sets' classes differ")
        as_published = self.resolution in {None, SIDE_PX} and self.start in STARTS[:2]
        if self.model in own_models.DYNETS and (
            not as_published or self.preprocess or not self.augment
        ):
            raise ValueError(
                f"DYNet starts from scratch at {SIDE_PX} px, with its own filters and augmentation"
            )
        return self

    def image_count(self, available: int) -> int:
        amount, _, is_share = self.images.partition(" ")
        return math.ceil(available * int(amount) / 100) if is_share else int(amount)

    def budget_for(self, pictures: int) -> Budget:
        amount, unit = self.budget.split()
        if unit == "minute":
            return Budget(seconds=60 * float(amount))
        steps_each = pictures / self.batch if unit == "epoch" else 1
        return Budget(steps=math.ceil(float(amount) * steps_each))
