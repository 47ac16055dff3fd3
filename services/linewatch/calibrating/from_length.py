"""One scale for the whole frame, from something of known length."""

import numpy as np

from linewatch.boxes import Floats
from linewatch.calibrating.from_board import MAX_ERROR
from linewatch.errors import LinewatchError
from linewatch.station.calibration import Calibration

# How well a person or a detector places two ends.
_ENDS_PX = 0.5


def from_length(
    lengths_px: Floats, length_mm: float, frame_px: tuple[int, int]
) -> tuple[Calibration, str]:
    """Each of `lengths_px` is a measurement of `length_mm`."""
    count, length_px = len(lengths_px), float(np.median(lengths_px))
    spread_px = float(np.std(lengths_px, ddof=1)) if count > 1 else 0
    if _ENDS_PX / np.sqrt(count) > MAX_ERROR * length_px:
        raise LinewatchError(
            f"The length is only {length_px:.1f} px, too short for a scale within {MAX_ERROR:.1%}. "
            f"Use one of {_ENDS_PX / MAX_ERROR:.0f} px or more."
        )
    if 2 * spread_px / np.sqrt(count) > MAX_ERROR * length_px:
        raise LinewatchError(
            f"The {count} objects are {lengths_px.min():.1f} to {lengths_px.max():.1f} px long, "
            "too unlike to give one scale. Show only the known part, or use a board."
        )
    scale = float(f"{length_mm / length_px:.7g}")
    calibration = Calibration(frame_px=frame_px, to_mm=((scale, 0, 0), (0, scale, 0), (0, 0, 1)))
    caveat = "One length corrects neither a tilted camera nor a lens: a board does."
    return calibration, f"{length_mm:g} mm is {length_px:.1f} px. {caveat}"
