"""How a station decodes and prepares a picture."""

from typing import Annotated, Literal

from pydantic import Field

from linewatch.station.section import Positive, Section, Share

MAX_STEPS = 16


class Capture(Section):
    bit_depth: Annotated[int, Field(ge=8, le=16)] | None = None
    """Bits that the camera fills in a 16-bit file. Default: the least of 10, 12, 14, 16 to fit."""
    colour: bool = False
    """Whether the detector takes red, green and blue, not grey."""


class Region(Section):
    x_px: Annotated[int, Field(ge=0)]
    """The left edge."""
    y_px: Annotated[int, Field(ge=0)]
    """The top edge."""
    width_px: Annotated[int, Field(ge=16)]
    """To the right of `x_px`."""
    height_px: Annotated[int, Field(ge=16)]
    """Below `y_px`."""


class Equalise(Section):
    """Histogram equalisation."""

    step: Literal["equalise"]
    """The filter's name."""


class Clahe(Section):
    """Contrast-limited adaptive histogram equalisation."""

    step: Literal["clahe"]
    """The filter's name."""
    clip_limit: Positive = 2
    """How far contrast may be raised."""
    tiles: Annotated[int, Field(ge=1, le=64)] = 8
    """How many tiles there are along each side."""


class Bilateral(Section):
    """Denoising that keeps edges."""

    step: Literal["bilateral"]
    """The filter's name."""
    diameter_px: Annotated[int, Field(ge=3, le=25)] = 5
    """Of the neighbourhood that is averaged."""
    sigma_levels: Positive = 25
    """Grey levels that differ by much more than this are not mixed."""
    sigma_px: Positive = 3
    """How fast a neighbour's weight falls with its distance."""


class Mean(Section):
    """Denoising by the mean of a square."""

    step: Literal["mean"]
    """The filter's name."""
    size_px: Literal[3, 5, 7, 9] = 3
    """The square's side."""


Step = Annotated[Equalise | Clahe | Bilateral | Mean, Field(discriminator="step")]


class Preprocess(Section):
    region: Region | None = None
    """Inspect only this rectangle. Results stay in the whole frame's pixels."""
    steps: Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)] = ()
    """Filters, in order."""
    min_sharpness: Share = 0.22
    """A frame that is less sharp is unreadable. A crisp one measures about 0.5."""
    unlit: bool = False
    """Whether a dim subject on a black ground is normal, not a black frame."""
    backlit: bool = False
    """Whether a pure white ground behind dark parts is normal, not washed out."""
    max_white_share: Share = 0.3
    """A frame with more pure white is washed out."""

    _frame_px: tuple[int, int] | None = None

    @property
    def frame_px(self) -> tuple[int, int] | None:
        """The width and height that the station is calibrated for."""
        return self._frame_px
