"""A title: the ladder of a rightly gathered book."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from linewatch.boxes import Floats
from linewatch.station.section import Section

MIN_SIGNATURES, MAX_SIGNATURES = 3, 100
# A mark that is out by half a step is as near its neighbour's place as its own.
DEFAULT_TOLERANCE_STEPS, MAX_TOLERANCE_STEPS = 0.35, 0.5
MIN_STEP = 0.004

Place = Annotated[float, Field(gt=0, lt=1)]
Size = Annotated[float, Field(ge=1e-4, lt=1)]
Signatures = Annotated[int, Field(ge=MIN_SIGNATURES, le=MAX_SIGNATURES)]


def usual_step(positions: Floats) -> float:
    """The distance from one mark to the next, but for new starts and marks that stand still."""
    gaps = np.abs(np.diff(positions))
    moves = gaps[gaps >= MIN_STEP]
    return float(np.quantile(moves, 0.5, method="lower")) if len(moves) else 0.0


class Title(Section):
    """Give `step` or `positions`. All sizes are shares of the spine's length: 0.04 is 4%."""

    signatures: Signatures
    """How many a book has."""
    step: Annotated[float, Field(ge=MIN_STEP, lt=0.5)] | None = None
    """From one mark to the next."""
    start: Place | None = None
    """From the nearer end of the spine to the middle of the first mark. Default: anywhere."""
    run: Annotated[int, Field(ge=2, le=10**6)] | None = None
    """How many marks the ladder has before it starts again or turns back. Default: all."""
    then: Literal["start_again", "turn_back"] = "start_again"
    """What the ladder does after a run."""
    positions: tuple[Place, ...] | None = None
    """The middle of each signature's mark, from the end of the spine nearest the first."""
    first_fold: Literal["top", "bottom", "either"] = "either"
    """Where signature 1 lies, in a picture that has that end of the spine on its left."""
    mark_length: Size | None = None
    """Along the spine. A book whose marks are much longer or shorter is another title."""
    tolerance: Size | None = None
    """How far a mark may be from its place. Default: 0.35 steps."""

    @property
    def ladder(self) -> Floats:
        """Each signature's position. It begins at 0 if the title does not say where it starts.

        >>> Title(signatures=5, step=0.25, start=0.125, run=3, then="turn_back").ladder.tolist()
        [0.125, 0.375, 0.625, 0.375, 0.125]
        """
        if self.positions:
            return np.array(self.positions)
        numbers, run = np.arange(self.signatures), self.run or self.signatures
        there_and_back = run - 1 - np.abs(numbers % (2 * run - 2) - (run - 1))
        rungs = numbers % run if self.then == "start_again" else there_and_back
        return (self.start or 0.0) + rungs * (self.step or 0.0)

    @property
    def floats(self) -> bool:
        """Whether the ladder may start anywhere."""
        return self.positions is None and self.start is None

    @property
    def spacing(self) -> float:
        return self.step or usual_step(self.ladder)

    @property
    def leeway(self) -> float:
        return self.tolerance or DEFAULT_TOLERANCE_STEPS * self.spacing

    @model_validator(mode="after")
    def _check_ladder(self) -> Self:
        if (self.step is None) == (self.positions is None):
            raise ValueError("give either step or positions")
        if self.positions is not None:
            if self.start or self.run:
                raise ValueError("start and run go with step, not with positions")
            if len(self.positions) != self.signatures:
                raise ValueError(
                    f"{self.signatures} signatures, but {len(self.positions)} positions"
                )
        if not self.spacing:
            raise ValueError("the positions are all the same, so they make no ladder")
        if (end := self.ladder.max()) >= 1:
            advice = "Sizes are shares of its length. If the ladder starts again, give run"
            raise ValueError(f"the ladder ends at {end:.2f}, beyond the spine. {advice}")
        if self.leeway >= (limit := MAX_TOLERANCE_STEPS * self.spacing):
            raise ValueError(f"tolerance must be under half a step, which is {limit:.4f}")
        return self
