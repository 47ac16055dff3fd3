"""Learning a title from the spines of a few good books."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from linewatch.boxes import Floats
from linewatch.errors import LinewatchError
from linewatch.quality.comparison import Comparison, compare, stranger
from linewatch.quality.judging import describe
from linewatch.quality.spine import Spine
from linewatch.station.title import MAX_SIGNATURES, MIN_SIGNATURES, Title, usual_step

MIN_PHOTOS = 3
# So many photos at most are tried as the model for the others.
_MAX_DRAFTS = 10
# The tolerance is this many times the scatter of a new book's marks, within these many steps.
_SCATTERS = 6.5
_TOLERANCE_STEPS = (0.3, 0.45)
# Two ends of a ladder whose distances from the spine's ends differ by less are equally near.
_TIE_STEPS = 0.3


def learn(spines: Mapping[str, Spine]) -> Title:
    """The title that these photos, by name, agree on. Raises `LinewatchError` if they do not."""
    if len(spines) < MIN_PHOTOS:
        raise LinewatchError(f"A title needs {MIN_PHOTOS} photos or more, not {len(spines)}.")
    drafts = {name: _draft(name, spine) for name, spine in spines.items()}
    objections = {}
    for name in list(drafts)[:: -(-len(drafts) // _MAX_DRAFTS)]:
        whys = {other: _objection(spine, drafts[name]) for other, spine in spines.items()}
        objections[name] = {other: why for other, why in whys.items() if why}
        if not objections[name]:
            break
    model = min(objections, key=lambda name: len(objections[name]))
    if odd := objections[model]:
        raise LinewatchError(_disagreement(model, odd, len(spines)))

    compared = [compare(spine, drafts[model]) for spine in spines.values()]
    mean = np.mean([c.spine.positions for c in compared], axis=0)
    step, count = usual_step(mean), len(compared)
    scatter = np.sqrt(np.var([c.positions for c in compared], axis=0, ddof=1).mean())
    tolerance = np.clip(_SCATTERS * scatter * np.sqrt(1 + 1 / count) / step, *_TOLERANCE_STEPS)
    positions, first_fold = _numbered(mean, step)
    return Title(
        signatures=len(positions),
        positions=tuple(positions.round(4).tolist()),
        first_fold=first_fold,
        mark_length=round(float(np.mean([c.spine.mark_length for c in compared])), 4),
        tolerance=round(float(tolerance * step), 4),
    )


def _draft(name: str, spine: Spine) -> Title:
    """The title that one photo would make, as it lies."""
    positions = spine.positions
    if bare := int(np.isnan(positions).sum()):
        raise LinewatchError(f"{name} is not a good book: no mark on {bare} of its folds.")
    if not MIN_SIGNATURES <= len(positions) <= MAX_SIGNATURES:
        limits = f"{MIN_SIGNATURES} to {MAX_SIGNATURES}"
        raise LinewatchError(f"{name} shows {len(positions)} folds, and a title has {limits}.")
    if not (step := usual_step(positions)):
        raise LinewatchError(f"{name} shows no ladder: its marks are all in one line.")
    return Title(
        signatures=len(positions),
        positions=tuple(positions.clip(1e-4, 1 - 1e-4).tolist()),
        first_fold="top",
        mark_length=spine.mark_length,
        tolerance=_TOLERANCE_STEPS[1] * step,
    )


def _objection(spine: Spine, draft: Title) -> str | None:
    comparison = compare(spine, draft)
    if reason := stranger(comparison, draft):
        return f"it is another title: {reason}"
    if not comparison.alignment.faults:
        return None
    positions, first_fold = _numbered(draft.ladder, draft.spacing)
    numbered = draft.model_copy(update={"positions": tuple(positions), "first_fold": first_fold})
    return _faults(compare(spine, numbered))


def _faults(comparison: Comparison) -> str:
    return "; ".join(describe(fault, comparison).lower() for fault in comparison.alignment.faults)


def _disagreement(model: str, odd: dict[str, str], photos: int) -> str:
    lines = "".join(f"\n  {name}: {why}" for name, why in odd.items())
    if 2 * len(odd) >= photos:
        return f"No majority of the photos agrees. Against {model}:{lines}"
    return f"The photos disagree. {photos - len(odd)} show the same ladder, but not:{lines}"


def _numbered(positions: Floats, step: float) -> tuple[Floats, Literal["top", "bottom"]]:
    """From the folds' positions, top to bottom, to the signatures' and the side of the first.

    Signatures count from the end of the ladder that lies nearest an end of the spine. If both
    do, they count from the end whose next mark is one step away.
    """
    if (positions[0] + positions[-1]) / 2 > 0.5:  # so that a tie goes the same way either way round
        positions = 1 - positions[::-1]
    ends = positions[[0, -1]]
    top_gap, bottom_gap = np.minimum(ends, 1 - ends)
    from_top = bool(top_gap <= bottom_gap)
    if abs(top_gap - bottom_gap) < _TIE_STEPS * step:
        top_steps, bottom_steps = np.abs(np.abs(positions[[1, -2]] - ends) - step) < step / 2
        if top_steps != bottom_steps:
            from_top = bool(top_steps)
        elif abs(ends[0] - ends[1]) < step:
            from_top = True
    ordered = positions if from_top else positions[::-1]
    if ordered[0] > 0.5:
        return 1 - ordered, "bottom" if from_top else "top"
    return ordered, "top" if from_top else "bottom"
