"""The limits of readability that suit a line's own photos."""

from collections.abc import Iterable

import numpy as np

from linewatch.boxes import Pixels
from linewatch.errors import UnreadableError
from linewatch.preprocess.readability import check_readable, reduced, sharpness, white_share
from linewatch.station.settings import Preprocess

# Room for the frames that the photos happen not to show.
_WHITER, _SOFTER = 1.4, 0.75
_MAX_WHITE_SHARE = 0.98


def suited_to(photos: Iterable[Pixels], settings: Preprocess | None = None) -> Preprocess:
    """`settings`, loosened as far as photos of a working line need. No limit is tightened."""
    settings = settings or Preprocess()
    for photo in photos:
        half, blocks = reduced(photo)
        white = min(round(_WHITER * white_share(blocks), 2), _MAX_WHITE_SHARE)
        soft = round(_SOFTER * (sharpness(half, blocks) or np.inf), 2)
        changes = {
            "max_white_share": max(settings.max_white_share, white),
            "min_sharpness": min(settings.min_sharpness, soft),
        }
        settings = settings.model_copy(update=changes)
        try:
            check_readable(photo, settings)
        except UnreadableError as error:
            if error.cause == "black":
                settings = settings.model_copy(update={"unlit": True})
    return settings
