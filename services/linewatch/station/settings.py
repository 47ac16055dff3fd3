"""The keys of a station file. Their docstrings become the JSON Schema's descriptions."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from linewatch.errors import suggestion
from linewatch.station.calibration import Calibration
from linewatch.station.checks import Count, Doubt, Measure, Oversize
from linewatch.station.detection import Detect, Ultralytics, Zoom
from linewatch.station.picture import (
    Bilateral,
    Capture,
    Clahe,
    Equalise,
    Mean,
    Preprocess,
    Region,
    Step,
)
from linewatch.station.section import Section
from linewatch.station.title import Title

__all__ = [
    "BOOK_CLASSES",
    "Bilateral",
    "Calibration",
    "Capture",
    "Clahe",
    "Count",
    "Detect",
    "Doubt",
    "Equalise",
    "Mean",
    "Measure",
    "Oversize",
    "Preprocess",
    "Quality",
    "Region",
    "Settings",
    "Step",
    "Ultralytics",
    "Zoom",
]

MAX_NAME_CHARACTERS = 100
BOOK_CLASSES = ("mark", "fold", "spine")


class Quality(Section):
    title: Title
    """The ladder of a rightly gathered book."""


class Settings(Section):
    """A linewatch station file."""

    model_config = ConfigDict(title="linewatch station")

    version: Literal[1] = 1
    """The version of this file's format."""
    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARACTERS)]
    """The `station` of every result."""
    capture: Capture = Capture()
    """How a file becomes pixels."""
    preprocess: Preprocess = Preprocess()
    """Which part of a frame is inspected, what makes it unreadable, and its filters."""
    detect: Detect
    """The models, and how they are run."""
    measure: Measure = Measure()
    """The scale, and the checks that raise alarms."""
    quality: Quality | None = None
    """Judge books, in place of the checks of `measure`."""

    @model_validator(mode="after")
    def _check_books(self) -> Self:
        method = self.detect.method
        if method in {"boxes", "ultralytics"}:
            if self.quality:
                raise ValueError("quality needs detect.method 'ladder' or 'dynet'")
        elif not self.quality:
            raise ValueError(f"detect.method '{method}' needs quality.title: see linewatch teach")
        elif not self.detect.tracer:
            raise ValueError(f"detect.method '{method}' needs detect.tracer, which finds the marks")
        elif self.detect.classes != BOOK_CLASSES:
            raise ValueError(f"detect.classes: a book's are [{', '.join(BOOK_CLASSES)}]")
        elif self.measure.model_dump(exclude_defaults=True).keys() - {"mm_per_px", "calibration"}:
            raise ValueError("a station with quality takes no check of measure, only a calibration")
        return self

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        known, oversize = dict.fromkeys(self.detect.classes), self.measure.oversize
        if len(known) < len(self.detect.classes):
            raise ValueError("detect.classes: a class is named twice")
        references = {
            "detect.zoom.classes": self.detect.zoom.classes if self.detect.zoom else (),
            "measure.oversize.classes": oversize.classes if oversize else (),
            "measure.oversize.bulky_classes": oversize.bulky_classes if oversize else (),
            "measure.counts.classes": [
                name for rule in self.measure.counts for name in rule.classes
            ],
            "measure.forbidden_classes": self.measure.forbidden_classes,
            "measure.required_classes": self.measure.required_classes,
        }
        for key, names in references.items():
            for name in names:
                if name not in known:
                    raise ValueError(f"{key}: unknown class '{name}'. {suggestion(name, known)}")
        if oversize and oversize.max_length_mm and not self.measure.central_mm_per_px:
            advice = "--mm-per-px, or linewatch calibrate"
            raise ValueError(f"measure.oversize.max_length_mm needs mm_per_px, {advice}")
        return self

    @model_validator(mode="after")
    def _tell_earlier_stages(self) -> Self:
        """A stage is handed its own section only, and two of them must serve `measure`."""
        calibration, doubt = self.measure.calibration, self.measure.doubt_in_force
        preprocess, detect = self.preprocess.model_copy(), self.detect.model_copy()
        preprocess._frame_px = calibration.frame_px if calibration else None
        detect._faint_from = doubt.faint_from if doubt else None
        vars(self).update(preprocess=preprocess, detect=detect)
        return self
