"""What cameras must remember across a restart. One process at a time has it."""

import json
import logging
import os
import sqlite3
import threading
from collections.abc import Container
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from linewatch.errors import LinewatchError

# A file's time of change, in ns, and its size.
Version = tuple[int, int]

FORMAT_VERSION = 1
KEYS_KEPT = 100_000
_TABLES = f"""
PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS notes (camera, name, value, PRIMARY KEY (camera, name));
CREATE TABLE IF NOT EXISTS triggers (frame_id UNIQUE);
CREATE TABLE IF NOT EXISTS files (
    camera, folder, path, changed_ns, size, PRIMARY KEY (camera, folder, path));
PRAGMA user_version = {FORMAT_VERSION};
"""
log = logging.getLogger(__name__)


def _opened(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, 2, isolation_level=None, check_same_thread=False)
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise LinewatchError(f"{path} was written by a later release of linewatch.")
        database.executescript(_TABLES)
        if database.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("cameras.db is damaged")
        on_failure.pop_all()
    return database


class State:
    """Threads may share one. With no folder, nothing outlives the process."""

    def __init__(self, folder: Path | None) -> None:
        self._lock = threading.Lock()
        self._ledgers: dict[tuple[str, str], FileLedger] = {}
        self._failing = False
        try:
            if folder:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = folder / "cameras.db" if folder else ":memory:"
            self._database = _opened(path)
        except (OSError, sqlite3.Error) as error:
            reason = "another linewatch is using it" if "locked" in str(error) else error
            message = f"Cannot keep state in {folder}: {reason}. Choose another --state-dir."
            raise LinewatchError(message) from None

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def read(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

    def write(self, statement: str, *values: object) -> bool:
        """A full disk must not stop the cameras, or their alarms."""
        try:
            self.read(statement, *values)
        except sqlite3.Error as error:
            if not self._failing:
                log.error(
                    "Cannot save the cameras' state, so a restart may repeat files: %s", error
                )
            self._failing = True
            return False
        self._failing = False
        return True

    def note(self, camera: str, name: str, default: Any) -> Any:
        rows = self.read("SELECT value FROM notes WHERE camera = ? AND name = ?", camera, name)
        return json.loads(rows[0][0]) if rows else default

    def set_note(self, camera: str, name: str, value: object) -> bool:
        return self.write("REPLACE INTO notes VALUES (?, ?, ?)", camera, name, json.dumps(value))

    def forget(self, *names: str) -> None:
        for name in names:
            self.write("DELETE FROM notes WHERE name = ?", name)

    def has_triggered(self, frame_id: str) -> bool:
        return bool(self.read("SELECT 1 FROM triggers WHERE frame_id = ?", frame_id))

    def set_triggered(self, frame_id: str) -> None:
        self.write("INSERT OR IGNORE INTO triggers VALUES (?)", frame_id)
        self.write(
            "DELETE FROM triggers WHERE rowid <= (SELECT max(rowid) FROM triggers) - ?", KEYS_KEPT
        )

    def files(self, camera: str, folder: str) -> "FileLedger":
        if (camera, folder) not in self._ledgers:
            self._ledgers[camera, folder] = FileLedger(self, camera, folder)
        return self._ledgers[camera, folder]


class FileLedger:
    """The files of a watched folder that have been taken. One that is only held is not saved."""

    def __init__(self, state: State, camera: str, folder: str) -> None:
        self._state, self._place = state, (camera, folder)
        query = "SELECT path, changed_ns, size FROM files WHERE camera = ? AND folder = ?"
        rows = state.read(query, *self._place)
        self._taken = {os.fsdecode(path): (changed_ns, size) for path, changed_ns, size in rows}

    def has(self, path: str, version: Version) -> bool:
        return self._taken.get(path) == version

    def hold(self, path: str, version: Version) -> None:
        self._taken[path] = version

    def record(self, path: str, version: Version) -> None:
        row = *self._place, os.fsencode(path), *version
        self._state.write("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", *row)

    def keep_only(self, present: Container[str]) -> None:
        for path in [path for path in self._taken if path not in present]:
            del self._taken[path]
            statement = "DELETE FROM files WHERE camera = ? AND folder = ? AND path = ?"
            self._state.write(statement, *self._place, os.fsencode(path))
