"""The JSON that plant systems read when an incident opens or closes."""

from typing import Literal

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

_described = with_config(ConfigDict(use_attribute_docstrings=True))


@_described
class IncidentData(TypedDict):
    format_version: Literal[1]
    id: str
    """The same in both of an incident's events. It follows from its first alarm's."""
    state: Literal["opened", "closed"]
    camera: str
    source: str
    station: str
    station_version: str
    tags: dict[str, str]
    kinds: list[str]
    """The kinds of its alarms."""
    message: str
    """That of its first alarm."""
    alarm_ids: list[str]
    """Up to 100 of the alarms that opened it, all of one frame."""
    frame_id: str | None
    """That frame. Null for a camera's fault."""
    frames: int
    """How many frames have shown the fault so far."""
    opened_at: str
    """When the fault was first seen: RFC 3339, in UTC."""
    closed_at: str | None
    """When it was last seen, or the camera recovered. Null while it is open."""


@_described
class IncidentEvent(TypedDict):
    """A CloudEvents 1.0 event in structured JSON."""

    specversion: Literal["1.0"]
    id: str
    """The same whenever this event is delivered again."""
    type: Literal["linewatch.incident.opened.v1", "linewatch.incident.closed.v1"]
    source: Literal["/linewatch"]
    subject: str
    """The incident's id."""
    time: str
    datacontenttype: Literal["application/json"]
    data: IncidentData
