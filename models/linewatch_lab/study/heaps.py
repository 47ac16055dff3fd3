"""The hull paper's tests on the table: a station on rendered heaps, with and without long hulls."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from linewatch import stations
from linewatch.boxes import Floats, Indices, local, scaled, turn
from linewatch.errors import LinewatchError
from linewatch.inspector import Inspector
from linewatch.pixels import resized
from linewatch.records import Inspection, Objects
from linewatch.station import Station, load_station
from linewatch_lab.evaluation.matching import match
from linewatch_lab.evaluation.scoring import rates
from linewatch_lab.render import hulls
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample
from linewatch_lab.study.bench import Bench
from linewatch_lab.study.trial import OVERALL, Figure, Outcome, Trial, name_or_path

MM_PER_PX = 1.25
LONG_FROM_PX = 45  # no normal hull is as long
_STREAM = 12  # keeps these heaps apart from those of training


class Heaps(Trial):
    FIGURES: ClassVar = {
        "f1": Figure("F1"),
        "missed": Figure("missed a frame", higher_is_better=False),
        "invented": Figure("invented a frame", higher_is_better=False),
        "count_error": Figure("count error", higher_is_better=False),
        "false_alarms": Figure("false alarms a frame", higher_is_better=False),
        "long_alarmed": Figure("share of long hulls alarmed"),
        "length_error_mm": Figure("length error, mm", higher_is_better=False),
        "unreadable": Figure("unreadable", higher_is_better=False),
    }

    station: Annotated[str, name_or_path(stations.names())] = "hulls"
    frames: Annotated[int, Field(ge=1, le=10_000)] = 10
    count: Annotated[int, Field(ge=1, le=10_000)] = 2000
    long: Annotated[int, Field(ge=0, le=1000)] = 0
    length_mm: Annotated[float, Field(ge=60, le=2000)] = 100
    zoom: Annotated[float, Field(ge=0.25, le=2)] = 1
    fence: Literal["frame", "paper"] = "frame"
    length: Literal["axis", "diagonal"] = "axis"

    def identity(self, bench: Bench) -> dict[str, Any]:
        return super().identity(bench) | {"station": self._station().version}

    def check(self, bench: Bench) -> None:
        self._station()

    def run(self, bench: Bench, repeat: int, folder: Path) -> Outcome:
        inspector = bench.held(self.station, lambda: Inspector(self.station))
        inspector.station = self._station()
        heap = hulls.Heap(self.count, long_px=(self.length_mm / MM_PER_PX,) * self.long)
        tallies, errors_mm, longs, false_alarms, unreadable = [], [], 0, 0, 0
        for index in range(self.frames):
            sample = hulls.render(Chance(repeat, index, self.count, _STREAM), heap).labelled()
            sample = replace(sample, boxes=scaled(sample.boxes, self.zoom))
            inspection = inspector.inspect(resized(sample.image, self.zoom))
            tallies.append(tally(inspection.objects, sample))
            unreadable += inspection.verdict == "unreadable"
            unexplained = {alarm.object for alarm in inspection.alarms if alarm.kind == "oversize"}
            for truth in sample.boxes[sample.boxes[:, 2] > LONG_FROM_PX * self.zoom]:
                longs += 1
                if len(found := alarmed_on(inspection, truth)):
                    error_px = abs(inspection.lengths_px[found].max() - truth[2]) / self.zoom
                    errors_mm.append(error_px * MM_PER_PX)
                    unexplained -= set(found.tolist())
            false_alarms += len(unexplained)
        totals = rates(tallies)
        figures = {
            "f1": totals["f1"],
            "missed": totals["missed"] / self.frames,
            "invented": totals["invented"] / self.frames,
            "count_error": sum(abs(f - n) for _, f, n in tallies) / max(totals["labelled"], 1),
            "false_alarms": false_alarms / self.frames,
            "unreadable": unreadable,
        }
        if longs:
            figures["long_alarmed"] = len(errors_mm) / longs
        if errors_mm:
            figures["length_error_mm"] = float(np.mean(errors_mm))
        return {OVERALL: figures}

    def _station(self) -> Station:
        station = load_station(self.station)
        measure = station.settings.measure
        if not measure.oversize:
            raise LinewatchError(f"The station {self.station} has no measure.oversize to try.")
        oversize = measure.oversize.model_copy(update={"fence": self.fence})
        measure = measure.model_copy(update={"oversize": oversize, "length": self.length})
        return replace(station, settings=station.settings.model_copy(update={"measure": measure}))


def tally(objects: Objects, sample: Sample) -> tuple[int, int, int]:
    """How many hulls are right, found and labelled, whatever their classes."""
    one_class = np.zeros(len(objects), np.intp), np.zeros(len(sample.boxes), np.intp)
    partner = match(objects.boxes, one_class[0], objects.confidence, sample.boxes, one_class[1])
    return int((partner[:, 0] >= 0).sum()), len(objects), len(sample.boxes)


def alarmed_on(inspection: Inspection, truth: Floats) -> Indices:
    """The alarmed objects that lie on this true box."""
    alarmed = np.array([a.object for a in inspection.alarms if a.object is not None], np.intp)
    boxes = inspection.objects.boxes[alarmed]
    along, across = local(truth, boxes)
    on_it = (np.abs(along) < truth[2] / 2) & (np.abs(across) < 0.75 * truth[3])
    return np.asarray(alarmed[on_it & (np.abs(turn(boxes[:, 4] - truth[4])) < 0.15)])
