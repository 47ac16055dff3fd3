"""The folder of a study. What is finished there is not made again, so a stopped study resumes."""

import hashlib
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

# Part of every name, so that work in another format is passed over and never misread.
_FORMAT = 1
RUNS = "runs"
Held = TypeVar("Held")


class Bench:
    def __init__(self, folder: Path, say: Callable[[str], None] = print) -> None:
        self.folder = folder
        self.say = say
        self._held: dict[object, Any] = {}

    def place(self, kind: str, identity: object) -> Path:
        """The folder for the work that `identity` describes in full."""
        text = json.dumps([_FORMAT, version("linewatch"), identity], sort_keys=True)
        return self.folder / RUNS / f"{kind}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"

    def once(self, place: Path, make: Callable[[Path], Any]) -> Any:
        """What `make` returns, as JSON, now or in an earlier run. It may find its own leavings."""
        record = place / "done.json"
        if not record.exists():
            place.mkdir(parents=True, exist_ok=True)
            part = record.with_suffix(".part")
            part.write_text(json.dumps({"version": _FORMAT, "result": make(place)}, indent=1))
            part.replace(record)
        return json.loads(record.read_text())["result"]

    def held(self, key: object, make: Callable[[], Held]) -> Held:
        """What `make` returns, kept in memory."""
        if key not in self._held:
            self._held[key] = make()
        return cast(Held, self._held[key])


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
