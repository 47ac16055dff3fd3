"""The keys of a station file. Their docstrings become the JSON Schema's descriptions."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from linewatch.errors import suggestion
from linewatch.station.section import Positive, Section, Share
from linewatch.station.title import Title

BOOK_CLASSES = ("mark", "fold", "spine")


class Capture(Section):
    bit_depth: Annotated[int, Field(ge=8, le=16)] | None = None
    """Bits that the camera fills in a 16-bit file. Default: the least of 10, 12, 14, 16 to fit."""
    colour: bool = False
    """Whether the detector takes red, green and blue, not grey."""


class Region(Section):
    x_px: Annotated[int, Field(ge=0)]
    y_px: Annotated[int, Field(ge=0)]
    width_px: Annotated[int, Field(ge=16)]
    height_px: Annotated[int, Field(ge=16)]


class Equalise(Section):
    """Histogram equalisation."""

    step: Literal["equalise"]


class Clahe(Section):
    """Contrast-limited adaptive histogram equalisation."""

    step: Literal["clahe"]
    clip_limit: Positive = 2
    tiles: Annotated[int, Field(ge=1, le=64)] = 8


class Bilateral(Section):
    """Denoising that keeps edges."""

    step: Literal["bilateral"]
    diameter_px: Annotated[int, Field(ge=3, le=25)] = 5
    sigma_levels: Positive = 25
    sigma_px: Positive = 3


class Mean(Section):
    """Denoising by the mean of a square."""

    step: Literal["mean"]
    size_px: Literal[3, 5, 7, 9] = 3


Step = Annotated[Equalise | Clahe | Bilateral | Mean, Field(discriminator="step")]


class Preprocess(Section):
    region: Region | None = None
    """Inspect only this rectangle. Results stay in the whole frame's pixels."""
    steps: tuple[Step, ...] = ()
    """Filters, in order."""
    min_sharpness: Share = 0.22
    """A frame that is less sharp is unreadable. A crisp one measures about 0.5."""
    unlit: bool = False
    """Whether a dim subject on a black ground is normal, not a black frame."""
    backlit: bool = False
    """Whether a pure white ground behind dark parts is normal, not washed out."""


class Zoom(Section):
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    """The classes whose width sets the zoom."""
    width_px: Positive = 8
    """The width at which the detector sees them best."""


class Detect(Section):
    method: Literal["boxes", "ladder", "dynet"] = "boxes"
    """`ladder` and `dynet` read a book: `model` finds its spine, and `tracer` its marks."""
    model: str
    """The detector's ONNX file, relative to the station file."""
    tracer: str | None = None
    """The tracer's ONNX file. Without it a thin object is measured only up to 80 model pixels."""
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    """The detector's classes, in the order of its outputs."""
    confidence: Annotated[float, Field(ge=0.2, le=1)] = 0.5
    """Objects of lower confidence are dropped."""
    scale: Annotated[float, Field(ge=0.01, le=4)] = 1
    """Frames are resized by this factor for the detector."""
    zoom: Zoom | None = None
    """Look again at another scale when objects come out too wide or too narrow."""


class Oversize(Section):
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    """The fenced classes: their lengths set the limit and are held to it."""
    bulky_classes: tuple[str, ...] = ()
    """These alarm too, unless there is a limit and they are within it."""
    fence: Literal["frame", "paper", "none"] = "frame"
    """`frame` holds down false alarms per frame. `paper` is Q3 + 1.5 IQR."""
    min_ratio: Annotated[float, Field(ge=1)] = 1.6
    """The `frame` fence is at least this many median lengths."""
    max_ratio: Annotated[float, Field(ge=1)] = 2.5
    """The `frame` fence is at most this many median lengths."""
    max_aspect: Positive | None = None
    """The limit is at most this many median widths."""
    max_length_mm: Positive | None = None
    """The limit is at most this. It needs `mm_per_px`."""

    @model_validator(mode="after")
    def _check_ratios(self) -> Self:
        if self.min_ratio > self.max_ratio:
            raise ValueError("min_ratio is above max_ratio")
        return self


class Count(Section):
    classes: tuple[str, ...] = ()
    """The classes counted together. Default: all."""
    min: Annotated[int, Field(ge=0)] = 0
    max: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self


class Measure(Section):
    mm_per_px: Positive | None = None
    """The calibration. Without it `length_mm` is null."""
    length: Literal["axis", "diagonal"] = "axis"
    """`diagonal` is the hull paper's measure: the diagonal of the upright bounding box."""
    oversize: Oversize | None = None
    """When an object raises an `oversize` alarm."""
    counts: tuple[Count, ...] = ()
    """Ranges outside which a `count` alarm is raised."""
    forbidden_classes: tuple[str, ...] = ()
    """Each object of these classes raises a `class` alarm."""


class Quality(Section):
    title: Title
    """The ladder of a rightly gathered book."""


class Settings(Section):
    """A linewatch station file."""

    model_config = ConfigDict(title="linewatch station")

    version: Literal[1] = 1
    """The version of this file's format."""
    name: Annotated[str, Field(min_length=1, max_length=100)]
    """The `station` of every result."""
    capture: Capture = Capture()
    preprocess: Preprocess = Preprocess()
    detect: Detect
    measure: Measure = Measure()
    quality: Quality | None = None
    """Judge books, in place of the checks of `measure`."""

    @model_validator(mode="after")
    def _check_books(self) -> Self:
        method = self.detect.method
        if method == "boxes":
            if self.quality:
                raise ValueError("quality needs detect.method 'ladder' or 'dynet'")
        elif not self.quality:
            raise ValueError(f"detect.method '{method}' needs quality.title: see linewatch teach")
        elif not self.detect.tracer:
            raise ValueError(f"detect.method '{method}' needs detect.tracer, which finds the marks")
        elif self.detect.classes != BOOK_CLASSES:
            raise ValueError(f"detect.classes: a book's are [{', '.join(BOOK_CLASSES)}]")
        elif self.measure != Measure(mm_per_px=self.measure.mm_per_px):
            raise ValueError("a station with quality takes no check of measure, only mm_per_px")
        return self

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        known, oversize = self.detect.classes, self.measure.oversize
        if len(set(known)) < len(known):
            raise ValueError("detect.classes: a class is named twice")
        references = {
            "detect.zoom.classes": self.detect.zoom.classes if self.detect.zoom else (),
            "measure.oversize.classes": oversize.classes if oversize else (),
            "measure.oversize.bulky_classes": oversize.bulky_classes if oversize else (),
            "measure.counts.classes": sum((rule.classes for rule in self.measure.counts), ()),
            "measure.forbidden_classes": self.measure.forbidden_classes,
        }
        for key, names in references.items():
            for name in names:
                if name not in known:
                    raise ValueError(f"{key}: unknown class '{name}'. {suggestion(name, known)}")
        if oversize and oversize.max_length_mm and not self.measure.mm_per_px:
            raise ValueError("measure.oversize.max_length_mm needs mm_per_px, or --mm-per-px")
        return self
