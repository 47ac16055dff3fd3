"""A book's verdict, and the alarms that name its faulty signatures."""

from dataclasses import replace

import numpy as np

from linewatch.boxes import Floats
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.quality.alignment import Fault
from linewatch.quality.checkers import check
from linewatch.quality.comparison import Comparison, compare, stranger
from linewatch.quality.spine import spine_of
from linewatch.records import Alarm, Frame, Inspection, Ladder, Objects
from linewatch.spine_plane import moved_boxes, onto, sides_px
from linewatch.station import Station
from linewatch.station.title import Title

_WORDS = {
    "missing": "is missing",
    "duplicate": "is there twice",
    "upside_down": "is upside down",
    "foreign": "is foreign: its mark is out of place",
}


def judge(frame: Frame, objects: Objects, station: Station) -> Inspection:
    """`objects` are in the pixels of the station's region, and the result's in the frame's.

    The result has one object a fold, in the book's order: its mark, or else the fold itself.
    """
    if not (quality := station.settings.quality):
        raise LinewatchError(f"Station '{station.settings.name}' has no quality.title to judge by.")
    if region := station.settings.preprocess.region:
        objects = objects.shifted(region.x_px, region.y_px)
    try:
        comparison = compare(spine_of(objects), quality.title)
    except UnreadableError as error:
        return Inspection.unreadable(frame, error, station)
    findings = _findings(comparison, quality.title)
    inspection = Inspection.of(frame, station, comparison.spine.folds, findings)
    return replace(inspection, ladder=_ladder(comparison, quality.title))


def describe(fault: Fault, comparison: Comparison) -> str:
    number = fault.signature
    if fault.kind == "swapped":
        return f"Signatures {number} and {fault.other} are swapped"
    if fault.kind == "foreign" and fault.fold is not None:
        bare = np.isnan(comparison.positions[fault.fold])
        if comparison.alignment.signatures.count(number) > 1:
            return f"An extra fold {'with no mark ' * int(bare)}lies beside signature {number}"
        if bare:
            return f"Signature {number} is foreign: its fold has no mark"
    return f"Signature {number} {_WORDS[fault.kind]}"


def _findings(comparison: Comparison, title: Title) -> list[Alarm]:
    faults = comparison.alignment.faults
    if reason := stranger(comparison, title):
        first = faults[0].signature if faults else 1
        message = f"This is another title's book: {reason}"
        return [Alarm("title", "foreign", message, cause="another title", signature=first)]
    return [
        Alarm(str(index), f.kind, describe(f, comparison), f.fold, signature=f.signature)
        for index, f in enumerate(faults)
    ]


def _ladder(comparison: Comparison, title: Title) -> Ladder:
    spine = comparison.spine
    marks = spine.folds[spine.folds.among(["mark"])]
    expected = _expected(comparison, title, float(np.median(marks.boxes[:, 2:4].prod(axis=1))))
    axis = spine.outline[1:3].sum(axis=0) - spine.outline[[0, 3]].sum(axis=0)
    angle = float(np.arctan2(axis[1], axis[0]))
    checkers = check(marks.boxes, marks.confidence, expected, angle, spine.confidence)
    return Ladder(spine.outline, comparison.alignment.signatures, expected, checkers)


def _expected(comparison: Comparison, title: Title, mark_area_px: float) -> Floats:
    """Each signature's mark on the fold that should carry it, or between two if it is missing."""
    spine = comparison.spine
    slots, folds = np.unique(np.sort(comparison.alignment.signatures), return_index=True)
    outer = (0, 1) if spine.across[0] < spine.across[-1] else (1, 0)
    across = np.interp(np.arange(1, title.signatures + 1), slots, spine.across[folds], *outer)
    width = mark_area_px / np.prod(sides_px(spine.outline)) / spine.mark_length
    columns = comparison.ladder, across, title.mark_length or spine.mark_length, width, 0
    boxes = np.stack(np.broadcast_arrays(*columns), axis=1)
    return moved_boxes(onto((0, 0, 1, 1), spine.outline), boxes)
