"""Every camera at a glance, and the pulse that keeps all pages up to date."""

import asyncio
import time

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from linewatch.console.history import search
from linewatch.console.pages.rendering import Running, page

_PULSE_S = 1
router = APIRouter()


@router.get("/")
def live(request: Request, console: Running) -> Response:
    with console.history.database.reading() as db:
        recent = search.newest(db, search.Search(), 6)
        tiles, unseen = console.tiles.of_all(db), search.waiting_by_camera(db)
    return page(request, "live.html", tiles=tiles, recent=recent, unseen=unseen)


@router.get("/pulse")
async def pulse(request: Request, console: Running, after: int = 0) -> Response:
    """Answers when an incident changes, or after a second. A stream would tie up a connection."""
    deadline = time.monotonic() + _PULSE_S
    while console.history.revision == after and time.monotonic() < deadline:
        await asyncio.sleep(0.025)
    return await run_in_threadpool(page, request, "base.html")
