"""A judged frame that may be worth labelling, and choosing among them."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from linewatch.boxes import Floats
from linewatch.capture.decoding import Picture
from linewatch.errors import LinewatchError, suggestion
from linewatch.records import Verdict

Reason = Literal["marked false", "failed", "doubtful"]


class _Object(BaseModel):
    label: str
    confidence: FiniteFloat
    cx: FiniteFloat
    cy: FiniteFloat
    length_px: FiniteFloat
    box_length_px: FiniteFloat | None = None
    width_px: FiniteFloat
    angle: FiniteFloat


class _Alarm(BaseModel):
    id: str
    message: str


class Judged(BaseModel):
    """What is needed of a published result."""

    id: str
    source: str
    camera: str
    captured_at: str
    video_frame: Annotated[int, Field(ge=0)] | None = None
    station: str
    model: str
    verdict: Verdict
    counts: dict[str, int] = {}
    alarms: list[_Alarm]
    objects: list[_Object]


@dataclass(frozen=True)
class Offer:
    """`locate` gives a way to fetch the frame's picture, or None if that is gone."""

    result: Judged
    locate: Callable[[], Callable[[], Picture] | None]
    false_alarms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    """`result` has lost its objects to the arrays, which take a tenth of the memory."""

    result: Judged
    reason: Reason
    note: str
    labels: list[str]
    boxes: Floats
    confidence: Floats
    fetch: Callable[[], Picture]


def parsed(result: bytes | Mapping[str, Any]) -> Judged | None:
    try:
        if isinstance(result, bytes):
            return Judged.model_validate_json(result)
        return Judged.model_validate(result)
    except ValidationError:
        return None


def choose(
    offers: Iterable[Offer],
    station: str | None,
    sure_from: float,
    limit: int,
    skipped: Counter[str],
) -> list[Case]:
    """Those marked false, and then the newest failures and the most doubtful in turn."""
    best: dict[Reason, list[tuple[tuple[float, str], int, Case]]] = defaultdict(list)
    stations = set()
    for number, offer in enumerate(offers):
        result = offer.result
        stations.add(result.station)
        if station not in {None, result.station}:
            continue
        if result.verdict == "unreadable":
            skipped["unreadable, so without labels"] += 1
        elif why := _why(offer, sure_from):
            reason, note, doubt = why
            if not (fetch := offer.locate()):
                skipped["whose picture is gone"] += 1
                continue
            heapq.heappush(
                best[reason],
                ((doubt, result.captured_at), number, _case(result, reason, note, fetch)),
            )
            if len(best[reason]) > limit:
                heapq.heappop(best[reason])
                skipped["over --limit"] += 1
    if station and stations and station not in stations:
        raise LinewatchError(
            f"No frame is from station '{station}'. {suggestion(station, sorted(stations))}"
        )
    marked, failed, doubtful = (
        [case for *_, case in sorted(best[reason], reverse=True)] for reason in get_args(Reason)
    )
    in_turn = filter(None, chain(marked, *zip_longest(failed, doubtful)))
    cases: dict[str, Case] = {}
    for case in in_turn:  # a frame may come twice, and from two sources
        cases.setdefault(case.result.id, case)
    if len(names := sorted({case.result.station for case in cases.values()})) > 1:
        raise LinewatchError(
            f"The frames are from stations {', '.join(names)}. Choose one with --station."
        )
    skipped["over --limit"] += max(len(cases) - limit, 0)
    return list(cases.values())[:limit]


def _why(offer: Offer, sure_from: float) -> tuple[Reason, str, float] | None:
    """The reason, a note for whoever corrects the labels, and how doubtful it is."""
    alarms, objects = offer.result.alarms, offer.result.objects
    if offer.false_alarms:
        return (
            "marked false",
            next((a.message for a in alarms if a.id in offer.false_alarms), ""),
            0,
        )
    if offer.result.verdict == "fail":
        return "failed", next((alarm.message for alarm in alarms), ""), 0
    if doubts := [1 - found.confidence for found in objects if found.confidence < sure_from]:
        note = f"{len(doubts)} of {len(objects)} objects are under {sure_from:.0%} confidence"
        return "doubtful", note, sum(doubts) / len(objects)
    return None


def _case(result: Judged, reason: Reason, note: str, fetch: Callable[[], Picture]) -> Case:
    rows = [
        (o.cx, o.cy, o.box_length_px or o.length_px, o.width_px, o.angle, o.confidence)
        for o in result.objects
    ]
    table, labels = np.array(rows).reshape(-1, 6), [found.label for found in result.objects]
    bare = result.model_copy(update={"objects": [], "alarms": []})
    return Case(bare, reason, note, labels, table[:, :5], table[:, 5], fetch)
