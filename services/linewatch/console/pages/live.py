"""Every camera at a glance, and the pulse that keeps all pages up to date."""

import asyncio
import time
from dataclasses import dataclass
from sqlite3 import Row

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from linewatch.capture.cameras import CameraState
from linewatch.console.history import search
from linewatch.console.history.database import now_ms
from linewatch.console.pages.rendering import Running, page
from linewatch.console.state import Console

# An older verdict is not shown as the camera's present state.
FRESH_MS = 10_000
_PULSE_S = 1
_MOST_SUBMITTERS, _SUBMITTER_MS = 32, 86_400_000
_VERDICTS = {"pass": "Pass", "fail": "Fail", "unreadable": "Unreadable"}
router = APIRouter()


@dataclass(frozen=True)
class Tile:
    """A camera that capture runs has a `state`. One that only submits frames has none."""

    name: str
    state: CameraState | None
    latest: Row | None

    @property
    def station(self) -> str:
        return self.state.station if self.state else self.latest["station"] if self.latest else ""

    @property
    def condition(self) -> tuple[str, str]:
        """A style, and the word for it."""
        state, latest = self.state, self.latest
        if state and state.faults:
            return "fault", ", ".join(state.faults).capitalize()
        fresh_ms = max(FRESH_MS, 3000 / state.fps) if state and state.fps > 0.001 else FRESH_MS
        if latest and now_ms() - latest["captured_ms"] < fresh_ms:
            return latest["verdict"], _VERDICTS[latest["verdict"]]
        if state and state.frames and (state.fps > 0.001 or state.trigger == "rate"):
            return "fault", "No verdicts"
        return "idle", "Idle"


def tiles(console: Console) -> list[Tile]:
    states = {state.name: state for state in console.line.cameras()}
    with console.history.database.reading() as db:
        own = "SELECT * FROM cameras WHERE name = ?"
        found = [Tile(n, states[n], db.execute(own, [n]).fetchone()) for n in sorted(states)]
        recent = "SELECT * FROM cameras WHERE noted_ms > ? ORDER BY noted_ms DESC LIMIT ?"
        rows = db.execute(recent, [now_ms() - _SUBMITTER_MS, len(states) + _MOST_SUBMITTERS])
        others = [Tile(row["name"], None, row) for row in rows if row["name"] not in states]
    return found + sorted(others[:_MOST_SUBMITTERS], key=lambda tile: tile.name)


@router.get("/")
def live(request: Request, console: Running) -> Response:
    with console.history.database.reading() as db:
        recent = search.newest(db, search.Search(), 6)
        unseen = search.waiting_by_camera(db)
    return page(request, "live.html", tiles=tiles(console), recent=recent, unseen=unseen)


@router.get("/pulse")
async def pulse(request: Request, console: Running, after: int = 0) -> Response:
    """Answers when an incident changes, or after a second. A stream would tie up a connection."""
    deadline = time.monotonic() + _PULSE_S
    while console.history.revision == after and time.monotonic() < deadline:
        await asyncio.sleep(0.025)
    return await run_in_threadpool(page, request, "base.html")
