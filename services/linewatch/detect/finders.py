"""The finder that a station asks for."""

from typing import Protocol

from linewatch.boxes import Pixels
from linewatch.detect.backend import Backend
from linewatch.detect.dynet import DyNetFinder
from linewatch.detect.finder import Finder
from linewatch.detect.ladder import LadderFinder
from linewatch.records import Objects
from linewatch.station.settings import Detect


class Finds(Protocol):
    def find(self, image: Pixels, confidence: float | None = None) -> Objects: ...


def finder_for(settings: Detect, detector: Backend, tracer: Backend | None) -> Finds:
    """`detector` runs the station's `model`, and `tracer` its `tracer`."""
    if settings.method == "boxes" or tracer is None:
        return Finder(settings, detector, tracer)
    if settings.method == "dynet":
        return DyNetFinder(detector, tracer, settings.confidence)
    return LadderFinder(detector, tracer)
