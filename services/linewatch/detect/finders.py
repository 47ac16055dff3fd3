"""The finder that a station asks for."""

from dataclasses import dataclass, replace
from typing import Protocol

from linewatch.boxes import Pixels
from linewatch.detect.adopted import AdoptedFinder
from linewatch.detect.backend import Backend
from linewatch.detect.books.dynet import DyNetFinder
from linewatch.detect.books.ladder import LadderFinder
from linewatch.detect.edges import at_edge
from linewatch.detect.finder import Finder
from linewatch.records import Objects
from linewatch.station.settings import Detect


class Finds(Protocol):
    def find(self, image: Pixels, confidence: float | None = None) -> Objects: ...


def finder_for(settings: Detect, detector: Backend, tracer: Backend | None) -> Finds:
    """`detector` runs the station's `model`, and `tracer` its `tracer`."""
    if tracer and settings.method == "dynet":
        return DyNetFinder(detector, tracer, settings.confidence)
    if tracer and settings.method == "ladder":
        return LadderFinder(detector, tracer)
    finder: Finds = (
        AdoptedFinder(settings, settings.ultralytics, detector)
        if settings.ultralytics
        else Finder(settings, detector, tracer)
    )
    if settings.faint_from is None:
        return finder
    return _Doubting(finder, min(settings.faint_from, settings.confidence))


@dataclass(frozen=True)
class _Doubting:
    """Also finds the faint objects, and those cut on a long side, for `measure` to doubt."""

    finder: Finds
    faint_from: float

    def find(self, image: Pixels, confidence: float | None = None) -> Objects:
        objects = self.finder.find(image, confidence or self.faint_from)
        # A rod's end is taken to be cut from further off than a squat part's side should be.
        cut_rods = objects.cut & (objects.length_px > 2 * objects.width_px)
        return replace(objects, cut=cut_rods | at_edge(objects.boxes, image.shape))
