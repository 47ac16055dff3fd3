"""The stages that give a verdict, and which one a station's frames go to."""

from collections.abc import Callable

from linewatch import measure, quality
from linewatch.records import Frame, Inspection, Objects
from linewatch.station import Station

Judge = Callable[[Frame, Objects, Station], Inspection]
JUDGES: dict[str, Judge] = {"measure": measure.judge, "quality": quality.judge}


def judge_name(station: Station) -> str:
    return "quality" if station.settings.quality else "measure"


def judge_for(station: Station) -> Judge:
    return JUDGES[judge_name(station)]
