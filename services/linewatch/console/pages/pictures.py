"""Pictures. They have threads of their own, so that a store that hangs holds up no page."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import anyio
from fastapi import APIRouter, HTTPException, Query, Request, Response

from linewatch.capture.decoding import pixels_of
from linewatch.console.line import ORIGINAL
from linewatch.console.pages.filters import Text
from linewatch.console.pages.incidents import Named
from linewatch.console.pages.rendering import Running
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.pixels import png, resized
from linewatch.report.canvas import canvas_of, jpeg
from linewatch.station.settings import Capture

THREADS = 4
_THUMBNAIL_PX, _LIVE_PX = 480, 960
MAX_WAIT_S = 10
_JPEG, _PNG = b"\xff\xd8\xff", b"\x89PNG"
router = APIRouter()


async def _answer(request: Request, fetch: Callable[[], bytes | None], *, lasts: bool) -> Response:
    data = None
    with anyio.move_on_after(MAX_WAIT_S), suppress(LinewatchError, UnreadableError):
        threads = request.app.state.picture_threads
        data = await anyio.to_thread.run_sync(fetch, limiter=threads, abandon_on_cancel=True)
    if not data:
        raise HTTPException(404, "There is no picture. It may have expired, or be out of reach.")
    headers = {"Cache-Control": "private, max-age=86400"} if lasts else {}
    return Response(data, 200, headers, "image/png" if data.startswith(_PNG) else "image/jpeg")


def _small(picture: bytes | None, side_px: int) -> bytes | None:
    if not picture:
        return None
    image = pixels_of(picture, Capture(colour=True))
    return jpeg(canvas_of(resized(image, 1 / -(-max(image.shape[:2]) // side_px))))


@router.get("/incidents/{number}/thumbnail")
async def thumbnail(request: Request, console: Running, incident: Named) -> Response:
    def fetch() -> bytes | None:
        frame, file = incident.frame_id or "", console.line.file
        close_up = file(frame, f"{incident.alarm_ids[0]}.jpg")
        return close_up or _small(file(frame, f"{incident.station_version}.jpg"), _THUMBNAIL_PX)

    return await _answer(request, fetch, lasts=True)


@router.get("/incidents/{number}/overview")
async def overview(request: Request, console: Running, incident: Named) -> Response:
    name = f"{incident.station_version}.jpg"
    return await _answer(
        request, lambda: console.line.file(incident.frame_id or "", name), lasts=True
    )


@router.get("/incidents/{number}/original")
async def original(request: Request, console: Running, incident: Named) -> Response:
    """A JPEG as it came. Anything else as the station saw it, since browsers show 12 bits black."""

    def fetch() -> bytes | None:
        data = console.line.file(incident.frame_id or "", ORIGINAL)
        if not data or data.startswith(_JPEG):
            return data
        return png(pixels_of(data, Capture(colour=True)))

    return await _answer(request, fetch, lasts=True)


@router.get("/picture")
async def latest(request: Request, console: Running, camera: Annotated[Text, Query()]) -> Response:
    def fetch() -> bytes | None:
        if any(state.name == camera for state in console.line.cameras()):
            return console.line.picture(camera, _LIVE_PX)
        with console.history.database.reading() as db:
            row = db.execute("SELECT frame_id FROM cameras WHERE name = ?", [camera]).fetchone()
        return _small(console.line.file(row[0], ORIGINAL), _LIVE_PX) if row else None

    return await _answer(request, fetch, lasts=False)
