"""The HTML of a report."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from linewatch.records import Inspection
from linewatch.report.canvas import class_colour
from linewatch.report.histogram import histogram
from linewatch.report.pictures import FEW_OBJECTS
from linewatch.station.settings import Measure

ALARMS_SHOWN = 48  # of one frame

templates = Environment(
    loader=PackageLoader("linewatch.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def frame_section(
    inspection: Inspection, settings: Measure, overview: str | None, evidence: Sequence[str | None]
) -> str:
    """One frame's part of the page. Pictures are given by their keys."""
    if inspection.ladder:
        return templates.get_template("book.html").render(inspection=inspection, overview=overview)
    objects, factor = inspection.objects, inspection.mm_per_px or 1
    fenced = objects.among(settings.oversize.classes if settings.oversize else objects.names)
    in_mm = inspection.lengths_mm
    lengths = (inspection.lengths_px if in_mm is None else in_mm)[fenced]
    is_crowd = len(lengths) > (0 if settings.oversize else FEW_OBJECTS)
    limit = inspection.limit_px * factor if inspection.limit_px else None
    # Those about the whole frame come first, so that a crowd of others cannot hide them.
    alarms = sorted(
        zip(inspection.alarms, evidence, strict=True), key=lambda pair: pair[0].object is not None
    )
    return templates.get_template("frame.html").render(
        inspection=inspection,
        overview=overview,
        alarms=alarms[:ALARMS_SHOWN],
        more_alarms=len(alarms[ALARMS_SHOWN:]),
        classes=[
            (name, count, class_colour(class_id))
            for class_id, (name, count) in enumerate(objects.counts().items())
            if count
        ],
        histogram=histogram(lengths, limit) if is_crowd else None,
        unit="mm" if inspection.mm_per_px else "px",
    )
