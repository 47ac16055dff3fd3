"""The SQLite file: one writer at a time, and readers that never wait for it."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from linewatch.errors import LinewatchError

FORMAT_VERSION = 1
FILE_NAME = "history.sqlite"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Database:
    """Threads may share one. A second process is refused."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.file = folder / FILE_NAME
        self._claim = FileLock(folder / "lock", thread_local=False)
        try:
            self._claim.acquire(blocking=False)
        except Timeout:
            raise LinewatchError(f"Another console is using {folder}.") from None
        self._lock = threading.Lock()
        try:
            self._writer = self._connect()
            self._set_up()
        except (sqlite3.DatabaseError, LinewatchError) as error:
            self._claim.release()
            raise LinewatchError(f"Cannot use {self.file}: {error}.") from error
        self.secret: bytes = self._writer.execute("SELECT value FROM secret").fetchone()[0]

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.file, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    def _set_up(self) -> None:
        (version,) = self._writer.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise LinewatchError(f"its format, {version}, is that of a later linewatch")
        self._writer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA journal_size_limit = 16000000; PRAGMA cache_size = -32000"
        )
        if not version:
            schema = Path(__file__).with_name("schema.sql").read_text()
            self._writer.executescript(
                f"BEGIN; {schema} INSERT INTO secret VALUES (x'{secrets.token_hex(32)}');"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            )

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is on disk afterwards, or none."""
        with self._lock, self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as connection:
            yield connection

    def close(self) -> None:
        with self._lock:
            self._writer.close()
        self._claim.release()
