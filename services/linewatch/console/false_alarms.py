"""The frames that operators marked false, as one zip file: writing it, and reading it back."""

import io
import json
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal

import urllib3
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from linewatch.capture.decoding import MAX_FILE_BYTES, header_of
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.published import Result

PATH = "/false-alarms.zip"
MAX_NOTE_BYTES = 64 * 2**20
# How zipfile fails on a damaged or encrypted archive. A note that is no result is a ValueError.
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError


class Note(TypedDict):
    """`<frame id>.json`. The frame's original lies beside it, unless that has expired."""

    format_version: Literal[1]
    result: Result
    false_alarms: list[str]
    incident: str
    marked_at: str
    marked_by: str


_notes = TypeAdapter(Note)


@dataclass(frozen=True)
class FalseAlarm:
    """`alarm_ids` are those of the result's alarms that are false. The others were not judged."""

    result: Result
    alarm_ids: list[str]
    picture: bytes | None
    suffix: str


class _Chunks(io.RawIOBase):
    def __init__(self) -> None:
        self.waiting: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.waiting.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        data, self.waiting = b"".join(self.waiting), []
        return data


def zipped(frames: Iterable[tuple[Note, bytes | None]]) -> Iterator[bytes]:
    """One frame is in memory at a time."""
    chunks, names = _Chunks(), set()
    with zipfile.ZipFile(chunks, "w") as archive:
        for note, picture in frames:
            name = re.sub(r"[^0-9a-z]", "", note["result"]["id"])
            if name in names:
                name += f"-{note['incident']}"
            names.add(name)
            archive.writestr(f"{name}.json", json.dumps(note), zipfile.ZIP_DEFLATED)
            if picture:
                archive.writestr(name + _suffix(picture), picture)
            yield chunks.taken()
    yield chunks.taken()


def _suffix(picture: bytes) -> str:
    try:
        with header_of(io.BytesIO(picture)) as header:
            kind = str(header.format).lower()
    except UnreadableError:
        return ".bin"
    return ".jpg" if kind in {"jpeg", "mpo"} else f".{kind}"


def false_alarms(source: str) -> Iterator[FalseAlarm]:
    """From a console's URL, with LINEWATCH_CONSOLE_PASSWORD if it has one, or a saved zip file."""
    try:
        with _opened(source) as file, zipfile.ZipFile(file) as archive:
            entries = {PurePosixPath(entry.filename): entry for entry in archive.infolist()}
            paths = [path for path in entries if path.suffix and not path.name.startswith(".")]
            pictures = {path.stem: path for path in paths if path.suffix != ".json"}
            for path in (path for path in paths if path.suffix == ".json"):
                note = _notes.validate_json(_unzipped(archive, entries[path], MAX_NOTE_BYTES))
                picture, suffix = None, ""
                if at := pictures.get(path.stem):
                    picture, suffix = _unzipped(archive, entries[at], MAX_FILE_BYTES), at.suffix
                yield FalseAlarm(note["result"], note["false_alarms"], picture, suffix)
    except _DAMAGE as error:
        raise LinewatchError(f"{source} is not a console's whole {PATH[1:]}.") from error
    except (OSError, urllib3.exceptions.HTTPError) as error:
        raise LinewatchError(f"Cannot read the false alarms: {error}") from error


def _unzipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, limit_bytes: int) -> bytes:
    name = f"{entry.filename!r:.100}"
    if entry.file_size > limit_bytes:
        raise LinewatchError(f"{name} in the zip is over the limit of {limit_bytes >> 20} MiB.")
    if entry.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise LinewatchError(f"{name} in the zip is not deflated, as a console's files are.")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)  # with no size, it inflates past the stated one


@contextmanager
def _opened(source: str) -> Iterator[IO[bytes]]:
    if not re.match("(?i)https?://", source):
        with Path(source).open("rb") as file:
            yield file
        return
    url = urllib3.util.parse_url(source)._replace(path=PATH, auth=None).url
    password = os.environ.get("LINEWATCH_CONSOLE_PASSWORD", "")
    headers = urllib3.make_headers(basic_auth=f":{password}", basic_auth_encoding="utf-8")
    options = {"timeout": 60, "retries": False, "redirect": False, "preload_content": False}
    with (
        urllib3.request("GET", url, headers=headers if password else {}, **options) as answer,  # type: ignore[arg-type]
        tempfile.TemporaryFile() as download,
    ):
        if answer.status in {303, 401}:
            raise LinewatchError("The console wants its password, in LINEWATCH_CONSOLE_PASSWORD.")
        if answer.status != 200:
            raise LinewatchError(f"{url} answers {answer.status} {answer.reason}.")
        shutil.copyfileobj(answer, download)
        yield download
