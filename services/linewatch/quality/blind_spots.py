"""The faults that a title's ladder cannot show, or cannot name."""

import numpy as np

from linewatch.boxes import Mask
from linewatch.station.title import Title

# A mark that moves by less than this many tolerances may, with its own scatter, stay within one.
_SURE_TOLERANCES = 1.5


def blind_spots(title: Title) -> list[str]:
    """A sentence for each.

    >>> blind_spots(Title(signatures=4, start=0.3, step=0.1, first_fold="top"))
    ["Signature 3 may pass upside down: the mark is at the spine's centre."]
    """
    ladder, near = title.ladder, _SURE_TOLERANCES * title.leeway
    spots = []
    if not title.floats and (central := np.abs(1 - 2 * ladder) < near).any():
        spots.append(f"{_named(central)} may pass upside down: the mark is at the spine's centre.")
    alike = np.abs(ladder[:, None] - ladder) < near
    spots += [
        f"Signatures {number} and {number + 1} may pass swapped: their marks are side by side."
        for number in np.flatnonzero(alike.diagonal(1)) + 1
    ]
    if (twins := np.triu(alike, 2)).any():
        one, other = np.argwhere(twins)[0] + 1
        spots.append(
            f"Signatures whose marks are at the same place, such as {one} and {other}, "
            "pass in each other's stead."
        )
    if (np.abs(1 - ladder[::-1] - ladder) < near).all():
        spots.append(
            "The ladder looks the same after a half turn. Faults are caught, "
            "but may be numbered from the wrong end."
        )
    elif alike[::-1].diagonal().all():
        spots.append(
            "The ladder reads the same from both sides. Signature 1 is taken to be the top fold "
            "with the marks' end on the left, and a book gathered in reverse passes."
        )
    return spots


def _named(signatures: Mask) -> str:
    numbers = [str(number) for number in np.flatnonzero(signatures) + 1]
    return f"Signature{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
