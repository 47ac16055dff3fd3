"""Which stages there are, and which of them a station's frames go through.

To add one, write its function, list it in STAGES, and name it in `route`. Its topic, group,
gRPC call, probes, metrics and `serve` command follow from that.
"""

from collections.abc import Callable
from functools import partial

from linewatch.detect import Backend
from linewatch.detect.finders import finder_for
from linewatch.errors import UnreadableError
from linewatch.judges import JUDGES, Judge, judge_name
from linewatch.preprocess import prepare
from linewatch.records import Inspection
from linewatch.station import Station
from linewatch.transport.failures import BadMessageError
from linewatch.transport.parcel import Parcel

# From an ONNX file to whatever runs it.
Backends = Callable[[bytes], Backend]


def _preprocess(parcel: Parcel, _: Backends) -> None:
    image = parcel.image()
    if (prepared := prepare(image, parcel.station.settings.preprocess)) is not image:
        parcel.set_prepared(prepared)


def _detect(parcel: Parcel, backends: Backends) -> None:
    station = parcel.station
    tracer = backends(station.tracer) if station.tracer else None
    finder = finder_for(station.settings.detect, backends(station.detector), tracer)
    parcel.set_objects(finder.find(parcel.prepared()))


def _judge(judge: Judge, parcel: Parcel, _: Backends) -> Inspection:
    return judge(parcel.frame, parcel.objects(), parcel.station)


STAGES: dict[str, Callable[[Parcel, Backends], Inspection | None]] = {
    "preprocess": _preprocess,
    "detect": _detect,
    **{name: partial(_judge, judge) for name, judge in JUDGES.items()},
}


def route(station: Station) -> tuple[str, ...]:
    """The last stage judges."""
    return "preprocess", "detect", judge_name(station)


def run(stage: str, parcel: Parcel, backends: Backends) -> Inspection | str:
    """The verdict, or the stage that the parcel goes to next."""
    stages, fault = route(parcel.station), parcel.work.unreadable
    if stage not in stages:
        raise BadMessageError(f"Frames of this station do not go through {stage}.")
    if not parcel.work.HasField("unreadable"):
        try:
            return STAGES[stage](parcel, backends) or stages[stages.index(stage) + 1]
        except UnreadableError as error:
            fault.cause, fault.detail = error.cause, error.detail
    if stage != stages[-1]:
        return stages[-1]
    reason = UnreadableError(fault.cause, fault.detail)
    return Inspection.unreadable(parcel.frame, reason, parcel.station)
