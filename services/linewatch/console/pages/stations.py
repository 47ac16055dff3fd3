"""Switching a camera's station, and teaching a title."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response

from linewatch.console.pages.filters import Text
from linewatch.console.pages.rendering import Running, page, redirect
from linewatch.console.state import Console
from linewatch.console.tiles import Tile
from linewatch.errors import LinewatchError
from linewatch.quality.blind_spots import blind_spots
from linewatch.quality.learning import MIN_PHOTOS
from linewatch.station.settings import MAX_NAME_CHARACTERS
from linewatch.station.title import MAX_SIGNATURES, MIN_SIGNATURES
from linewatch.teaching import summary

Name = Annotated[Text, Form()]
router = APIRouter()


def _tiles(console: Console) -> list[Tile]:
    with console.history.database.reading() as db:
        return console.tiles.of_all(db)


@router.get("/stations")
def stations(request: Request, console: Running) -> Response:
    return page(
        request,
        "stations.html",
        tiles=_tiles(console),
        stations=console.line.stations(),
        lessons=list(console.lessons.by_camera.values()),
        signatures=(MIN_SIGNATURES, MAX_SIGNATURES),
    )


@router.post("/stations/switch")
def switch(console: Running, camera: Name, station: Name) -> Response:
    if station not in console.line.stations():  # in one process, any other text would be a path
        raise LinewatchError(f"There is no saved station named {station}.")
    console.line.switch(camera, station)
    return redirect("/stations")


@router.post("/teaching")
def begin(
    console: Running,
    camera: Name,
    name: Annotated[str, Form(max_length=MAX_NAME_CHARACTERS)],
    signatures: Annotated[int, Form(ge=MIN_SIGNATURES, le=MAX_SIGNATURES)],
) -> Response:
    if not (tile := next((tile for tile in _tiles(console) if tile.name == camera), None)):
        raise LinewatchError(f"There is no camera named {camera}.")
    lesson = console.lessons.begin(camera, tile.station, name.strip(), signatures)
    return redirect(f"/teaching/{lesson.id}")


@router.get("/teaching/{lesson_id}")
def progress(request: Request, console: Running, lesson_id: str) -> Response:
    try:
        lesson = console.lessons.find(lesson_id)
    except LinewatchError:
        return redirect("/stations")
    title = lesson.learned.title if lesson.learned else None
    return page(
        request,
        "teaching.html",
        lesson=lesson,
        needed=MIN_PHOTOS,
        summary=title and summary(title),
        blind_spots=title and blind_spots(title),
        can_switch=any(state.name == lesson.camera for state in console.line.cameras()),
    )


@router.get("/teaching/{lesson_id}/picture")
def picture(console: Running, lesson_id: str) -> Response:
    if not (learned := console.lessons.find(lesson_id).learned):
        raise HTTPException(404, "The title has not been learned.")
    return Response(learned.picture, media_type="image/jpeg")


@router.post("/teaching/{lesson_id}/confirm")
def confirm(console: Running, lesson_id: str) -> Response:
    console.lessons.confirm(console.lessons.find(lesson_id))
    return redirect("/stations")


@router.post("/teaching/{lesson_id}/discard")
def discard(console: Running, lesson_id: str) -> Response:
    console.lessons.discard(console.lessons.find(lesson_id))
    return redirect("/stations")
