"""From a template to a response, in the reader's time zone."""

import re
import secrets
from datetime import UTC, tzinfo
from functools import cache
from typing import Annotated, Any
from urllib.parse import urlencode, urlsplit
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import PackageLoader

from linewatch.console.history import search
from linewatch.console.history.database import now_ms
from linewatch.console.pages import words
from linewatch.console.state import Console
from linewatch.report.page import templates as report_templates

templates = report_templates.overlay(loader=PackageLoader("linewatch.console"), cache_size=50)
_zones = cache(available_timezones)


def warm_up() -> None:
    """So that the first page is as quick as the rest."""
    _zones()
    for name in templates.list_templates():
        templates.get_template(name)


async def _console(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


Running = Annotated[Console, Depends(_console)]


def zone_of(request: Request) -> tzinfo:
    """The page's script leaves the browser's in a cookie."""
    name = request.cookies.get("linewatch-zone", "")
    return ZoneInfo(name) if name in _zones() else UTC


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    if "token" not in request.session:
        request.session["token"] = secrets.token_urlsafe(24)
    console: Console = request.app.state.console
    has_login = request.app.state.password.is_set
    inside = not has_login or "operator" in request.session
    shared = {
        "path": request.url.path,
        "token": request.session["token"],
        "clock": words.Clock(zone_of(request), now_ms()),
        "words": words,
        "has_login": has_login,
        "inside": inside,
        "revision": console.history.revision,
    }
    if inside:
        with console.history.database.reading() as db:
            shared["waiting"], shared["alarm"] = search.waiting(db)
            shared["ongoing"] = search.ongoing(db)
            overdue = [tile.name for tile in console.tiles.of_cameras(db) if tile.overdue]
        troubles = list(console.line.troubles())
        if overdue and not troubles:
            names = ", ".join(overdue[:3]) + f" and {len(overdue) - 3} more" * (len(overdue) > 3)
            troubles = [f"No verdicts for {names}. Inspection has stopped, or is far behind."]
        shared |= {"troubles": troubles, "most_counted": search.MOST_COUNTED}
    return HTMLResponse(templates.get_template(template).render(shared | values), status)


def redirect(path: str, **query: str) -> Response:
    """Only ever to a page of ours."""
    ours = path if re.fullmatch(r"/(?![/\\])[!-~]{0,4000}", path) else "/"
    return RedirectResponse(f"{ours}?{urlencode(query)}" if query else ours, 303)


def back(request: Request) -> Response:
    """To the page that the form was on, unless that was itself the answer to a form."""
    try:
        came_from = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return redirect("/incidents")
    if not re.fullmatch(r"/(|incidents(/\d+)?|trends|stations|teaching/\w+)", came_from.path):
        return redirect("/incidents")
    return redirect(came_from.path + f"?{came_from.query}" * bool(came_from.query))
