"""Messages that wait on disk, a file each. One that leaves at once stays in the page cache."""

import os
import threading
from collections import deque
from pathlib import Path


class Lane:
    """A queue in a folder. Any thread may put; one thread takes."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._unfinished = folder, folder / "unfinished"
        self._unfinished.unlink(missing_ok=True)
        kept = (file for file in folder.iterdir() if file.name.isdecimal())
        self._waiting = deque(sorted((int(file.name), file.stat().st_size) for file in kept))
        self._next = self._waiting[-1][0] + 1 if self._waiting else 0
        self.size = sum(size for _, size in self._waiting)
        self._changed, self._writing = threading.Condition(), threading.Lock()

    def __len__(self) -> int:
        return len(self._waiting)

    def has_room(self, limit: int) -> bool:
        """For one more like the last."""
        with self._changed:
            return not self._waiting or self.size + self._waiting[-1][1] <= limit

    def put(self, data: bytes, *, sync: bool = False) -> None:
        """It outlives the process, and with `sync` a power cut too."""
        with self._writing:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                with self._unfinished.open("wb") as file:
                    file.write(data)
                    if sync:
                        file.flush()
                        os.fsync(file.fileno())
                self._unfinished.replace(self._path(self._next))
            finally:
                self._unfinished.unlink(missing_ok=True)
            with self._changed:
                self._waiting.append((self._next, len(data)))
                self._next, self.size = self._next + 1, self.size + len(data)
                self._changed.notify()

    def oldest(self, count: int, timeout_s: float) -> list[bytes]:
        """They stay until `remove`. One that cannot be read is empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout_s)
            numbers = [self._waiting[index][0] for index in range(min(count, len(self)))]
        return [self._read(number) for number in numbers]

    def remove(self, count: int) -> None:
        for _ in range(count):
            self._path(self._waiting[0][0]).unlink(missing_ok=True)
            with self._changed:
                self.size -= self._waiting.popleft()[1]

    def _read(self, number: int) -> bytes:
        try:
            return self._path(number).read_bytes()
        except OSError:
            return b""

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:012}"
