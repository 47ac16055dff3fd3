"""The list of incidents, each one's page, and what an operator says of them."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Form, HTTPException, Path, Request, Response

from linewatch.boxes import corners
from linewatch.console.history import search
from linewatch.console.history.incidents import Incident, Review, find, record_of
from linewatch.console.messages import Found, Result
from linewatch.console.pages.filters import Chosen
from linewatch.console.pages.rendering import Running, back, page

PAGE_SIZE = 40
_MOST_FINDINGS_LISTED = 50
router = APIRouter()


def _incident(console: Running, number: Annotated[int, Path(ge=0, lt=2**63)]) -> Incident:
    with console.history.database.reading() as db:
        if incident := find(db, number):
            return incident
    raise HTTPException(404, f"There is no incident {number}. It may have expired.")


Named = Annotated[Incident, Depends(_incident)]


@router.get("/incidents")
def listing(request: Request, console: Running, filters: Chosen) -> Response:
    with console.history.database.reading() as db:
        found = search.newest(db, filters.search(request), PAGE_SIZE + 1)
        choices = {"cameras": search.cameras(db), "kinds": search.kinds(db)}
    shown = found[:PAGE_SIZE]
    older = f"{shown[-1].opened_ms}_{shown[-1].number}" if found[PAGE_SIZE:] else ""
    return page(request, "incidents.html", incidents=shown, filters=filters, older=older, **choices)


@router.post("/incidents/acknowledge")
def acknowledge_all(
    request: Request, console: Running, through: Annotated[int, Form(ge=0, lt=2**63)]
) -> Response:
    console.history.acknowledge_through(through, request.session.get("operator", ""))
    return back(request)


@router.get("/incidents/{number}")
def detail(request: Request, console: Running, incident: Named) -> Response:
    with console.history.database.reading() as db:
        record = record_of(db, incident.opinion)
    result = Result.model_validate_json(record) if record else None
    own = set(incident.alarm_ids)
    alarms = sorted(result.alarms, key=lambda alarm: alarm.id not in own) if result else []
    objects = result.objects if result else []
    findings = [
        (alarm, alarm.id in own, "" if alarm.object is None else _path([objects[alarm.object]], 6))
        for alarm in alarms[:_MOST_FINDINGS_LISTED]
    ]
    values = {"findings": findings, "outlines": _path(objects), "result": result}
    return page(request, "incident.html", incident=incident, **values)


@router.post("/incidents/{number}/review")
def review(
    request: Request, console: Running, incident: Named, review: Annotated[Review, Form()]
) -> Response:
    console.history.review(incident.number, review, request.session.get("operator", ""))
    return back(request)


def _path(objects: list[Found], clear_px: float = 0) -> str:
    """Their outlines, as one SVG path."""
    rows = [
        (o["cx"], o["cy"], o.get("box_length_px") or o["length_px"], o["width_px"], o["angle"])
        for o in objects
    ]
    points = corners(np.array(rows).reshape(-1, 5) + np.array([0, 0, clear_px, clear_px, 0]))
    return ("M" + "%.1f,%.1f " * 4 + "z") * len(rows) % tuple(points.ravel().tolist())
