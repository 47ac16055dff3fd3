"""Incidents as CSV, and the frames that were marked false. Both are streamed."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from linewatch.console import false_alarms
from linewatch.console.history import search
from linewatch.console.history.incidents import Incident, record_of, rfc3339
from linewatch.console.line import ORIGINAL
from linewatch.console.pages.filters import Chosen
from linewatch.console.pages.rendering import Running
from linewatch.console.state import Console

_COLUMNS = (
    "id", "opened_at", "closed_at", "camera", "station", "source", "kinds", "message", "frames",
    "tags", "review", "reviewed_at", "reviewed_by", "frame_id",
)  # fmt: skip
router = APIRouter()


def _download(chunks: Iterator[bytes], name: str, kind: str) -> Response:
    saving = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks, headers=saving, media_type=kind)


@router.get("/incidents.csv")
def as_csv(request: Request, console: Running, filters: Chosen) -> Response:
    batches = search.every(console.history.database, filters.search(request))

    def chunks() -> Iterator[bytes]:
        yield _lines([_COLUMNS]).encode("utf-8-sig")  # without the mark, Excel garbles accents
        for batch in batches:
            yield _lines(map(_row, batch)).encode()

    return _download(chunks(), "incidents.csv", "text/csv")


def _row(incident: Incident) -> list[str]:
    opened, closed, reviewed = (
        "" if time_ms is None else rfc3339(time_ms)
        for time_ms in (incident.opened_ms, incident.closed_ms, incident.reviewed_ms)
    )
    tags = ", ".join(f"{key}={value}" for key, value in incident.tags.items())
    return [
        *(incident.id, opened, closed, incident.camera, incident.station, incident.source),
        *(" ".join(incident.kinds), incident.message, str(incident.frames), tags),
        *(incident.review, reviewed, incident.reviewed_by, incident.frame_id or ""),
    ]


def _lines(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run these. Where it splits at semicolons, a cell starts after one too.

    >>> [_as_text(cell) for cell in ("=1+1", " @a", "a;=1", "a-b")]
    ["'=1+1", "' @a", "a;'=1", 'a-b']
    """
    return re.sub(r"(^|;)(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\r])", r"\1'", cell)


@router.get(false_alarms.PATH)
def marked_false(request: Request, console: Running, filters: Chosen) -> Response:
    frames = _frames(console, replace(filters.search(request), review="false"))
    return _download(false_alarms.zipped(frames), false_alarms.PATH[1:], "application/zip")


def _frames(
    console: Console, wanted: search.Search
) -> Iterator[tuple[false_alarms.Note, bytes | None]]:
    for incident in (
        each for batch in search.every(console.history.database, wanted) for each in batch
    ):
        with console.history.database.reading() as db:
            record = record_of(db, incident.opinion)
        if record and incident.frame_id:
            note: false_alarms.Note = {
                "format_version": 1,
                "result": json.loads(record),
                "false_alarms": incident.alarm_ids,
                "incident": incident.id,
                "marked_at": rfc3339(incident.reviewed_ms or 0),
                "marked_by": incident.reviewed_by,
            }
            yield note, console.line.file(incident.frame_id, ORIGINAL)
