"""How a station finds objects."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from linewatch.station.section import Positive, Section, Share

# Our detectors list no anchor that scores less.
MIN_CONFIDENCE = 0.2
MAX_CLASSES, MAX_CLASS_CHARACTERS = 5000, 200

Classes = Annotated[
    tuple[Annotated[str, Field(max_length=MAX_CLASS_CHARACTERS)], ...],
    Field(max_length=MAX_CLASSES),
]


class Zoom(Section):
    classes: Annotated[Classes, Field(min_length=1)]
    """The classes whose width sets the zoom."""
    width_px: Positive = 8
    """The width at which the detector sees them best."""


class Ultralytics(Section):
    """How ultralytics' `predict` runs a model. `linewatch adopt` reads these from the export."""

    size_px: tuple[Annotated[int, Field(ge=32, le=8192)], Annotated[int, Field(ge=32, le=8192)]]
    """The width and height that a frame is fitted into."""
    stride_px: Annotated[int, Field(ge=1, le=256)] | None = None
    """A model of dynamic size is padded only to a multiple of this. Default: to `size_px`."""
    iou: Share | None = 0.7
    """Of two boxes of one class that overlap more, the less sure goes. Null if NMS-free."""
    agnostic: bool = False
    """Whether boxes of different classes suppress each other too."""


class Detect(Section):
    method: Literal["boxes", "ultralytics", "ladder", "dynet"] = "boxes"
    """`ultralytics` runs a model from `linewatch adopt`. `ladder` and `dynet` read a book:
    `model` finds its spine, and `tracer` its marks."""
    model: str
    """The detector's ONNX file, relative to the station file."""
    tracer: str | None = None
    """The tracer's ONNX file. Without it a thin object is measured only up to 80 model pixels."""
    classes: Annotated[Classes, Field(min_length=1)]
    """The detector's classes, in the order of its outputs."""
    confidence: Annotated[float, Field(ge=0.01, le=1)] = 0.5
    """Objects of lower confidence are dropped. At least 0.2, but for `ultralytics`."""
    scale: Annotated[float, Field(ge=0.01, le=4)] = 1
    """Frames are resized by this factor for the detector."""
    zoom: Zoom | None = None
    """Look again at another scale when objects come out too wide or too narrow."""
    ultralytics: Ultralytics | None = None
    """For the method of that name."""

    _faint_from: float | None = None

    @property
    def faint_from(self) -> float | None:
        """If the station doubts, the confidence down to which it must see objects."""
        return self._faint_from

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        adopted = self.method == "ultralytics"
        if adopted != bool(self.ultralytics):
            raise ValueError("method 'ultralytics' and the key ultralytics go together")
        if adopted and (self.tracer or self.zoom or self.scale != 1):
            raise ValueError("method 'ultralytics' takes no tracer, zoom or scale")
        if not adopted and self.confidence < MIN_CONFIDENCE:
            raise ValueError(f"confidence must be at least {MIN_CONFIDENCE}")
        return self
