"""How a station measures objects, and what it holds them to."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from linewatch.boxes import Floats
from linewatch.station.calibration import Calibration
from linewatch.station.detection import MIN_CONFIDENCE, Classes
from linewatch.station.section import Positive, Section, Share

MAX_COUNTS = 1000


class Oversize(Section):
    classes: Annotated[Classes, Field(min_length=1)]
    """The fenced classes: their lengths set the limit and are held to it."""
    bulky_classes: Classes = ()
    """These alarm too, unless there is a limit and they are within it."""
    fence: Literal["frame", "paper", "none"] = "frame"
    """`frame` holds down false alarms per frame. `paper` is Q3 + 1.5 IQR."""
    min_ratio: Annotated[float, Field(ge=1, le=1e6)] = 1.6
    """The `frame` fence is at least this many median lengths."""
    max_ratio: Annotated[float, Field(ge=1, le=1e6)] = 2.5
    """The `frame` fence is at most this many median lengths."""
    max_aspect: Positive | None = None
    """The limit is at most this many median widths."""
    max_length_mm: Positive | None = None
    """The limit is at most this. It needs `mm_per_px` or `calibration`."""

    @model_validator(mode="after")
    def _check_ratios(self) -> Self:
        if self.min_ratio > self.max_ratio:
            raise ValueError("min_ratio is above max_ratio")
        return self


class Count(Section):
    classes: Classes = ()
    """The classes counted together. Default: all."""
    min: Annotated[int, Field(ge=0)] = 0
    """Fewer raise the alarm."""
    max: Annotated[int, Field(ge=0)] | None = None
    """More raise the alarm. Default: any number passes."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self


class Doubt(Section):
    """A doubtful object raises a `class` alarm, whatever its class."""

    min_confidence: Share = 0.6
    """An object of lower confidence is doubtful."""
    max_rival_share: Share = 0.15
    """So is one for which the detector gives more than this to a second class."""
    faint_from: Annotated[float, Field(ge=MIN_CONFIDENCE, le=1)] = 0.3
    """What scores between this and `detect.confidence` is not listed, but is doubtful."""
    whole_area_px: Annotated[float, Field(ge=0)] | None = None
    """An object at the frame's edge is doubtful unless its box has this area. Default: always."""


class Measure(Section):
    mm_per_px: Positive | None = None
    """One scale for the whole frame. Without it or `calibration`, `length_mm` is null."""
    calibration: Calibration | None = None
    """The camera's view of the parts' plane, as `linewatch calibrate` writes it."""
    length: Literal["axis", "diagonal"] = "axis"
    """`diagonal` is the hull paper's measure: the diagonal of the upright bounding box."""
    oversize: Oversize | None = None
    """When an object raises an `oversize` alarm."""
    counts: Annotated[tuple[Count, ...], Field(max_length=MAX_COUNTS)] = ()
    """Ranges outside which a `count` alarm is raised."""
    forbidden_classes: Classes = ()
    """Each object of these classes raises a `class` alarm."""
    required_classes: Classes = ()
    """Each of these classes that is not in view raises a `class` alarm."""
    doubt: Doubt | None = None
    """When an object is too doubtful to pass. Default: its defaults with `required_classes`."""

    @property
    def doubt_in_force(self) -> Doubt | None:
        return self.doubt or (Doubt() if self.required_classes else None)

    @property
    def central_mm_per_px(self) -> float | None:
        """The scale in the middle of the frame. None if the station is not calibrated."""
        return self.calibration.central_mm_per_px if self.calibration else self.mm_per_px

    def stretches(self, boxes: Floats) -> Floats:
        """The scale along each box, as a multiple of the central one."""
        if not self.calibration:
            return np.ones(len(boxes))
        return self.calibration.mm_per_px(boxes) / self.calibration.central_mm_per_px

    @model_validator(mode="after")
    def _check_conflicts(self) -> Self:
        if self.mm_per_px and self.calibration:
            raise ValueError("give either mm_per_px or calibration")
        if both := [name for name in self.required_classes if name in self.forbidden_classes]:
            raise ValueError(f"'{both[0]}' is both required and forbidden")
        return self
