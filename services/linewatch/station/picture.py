"""How a station decodes and prepares a picture."""

from typing import Annotated, Literal

from pydantic import Field

from linewatch.station.section import Positive, Section, Share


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
    max_white_share: Share = 0.3
    """A frame with more pure white is washed out."""

    _frame_px: tuple[int, int] | None = None

    @property
    def frame_px(self) -> tuple[int, int] | None:
        """The width and height that the station is calibrated for."""
        return self._frame_px
