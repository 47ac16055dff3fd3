"""What may be committed for one partition, and what the commit's metadata tells the next owner.

A partition is marked `open` before any work on it, and unmarked when it is given up in good
order. Whoever finds it open retries its first messages alone, and counts each attempt in `deaths`
before making it. So the count survives the process.
"""

import json
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from kafka import OffsetAndMetadata

# So many messages after an unclean exit run alone. A killer that lies further on kills once
# more, and is then among them.
SUSPECTS = 16


@dataclass(eq=False)
class Task:
    message: Any
    alone: bool
    deaths: int = 0
    attempt: Future[None] | None = None
    outages: int = 0
    not_before: float = 0

    @property
    def finished(self) -> bool:
        attempt = self.attempt
        return bool(attempt and attempt.done() and not attempt.cancelled() and not self.failure)

    @property
    def failure(self) -> BaseException | None:
        attempt = self.attempt
        ended = attempt and attempt.done() and not attempt.cancelled()
        return attempt.exception() if attempt and ended else None


class Ledger:
    def __init__(self, first: int, end: int, found: OffsetAndMetadata | None) -> None:
        """`first` is the first offset fetched, and `end` the partition's end at that time."""
        was_open, deaths = _read(found.metadata if found else "")
        self.tasks: deque[Task] = deque()
        self.position = first
        self.committed: OffsetAndMetadata | None = None
        self._alone_until = min(max(end, first + 1), first + SUSPECTS) if was_open else first
        self._deaths = {found.offset: deaths} if found else {}

    def add(self, message: Any) -> None:
        alone = message.offset < self._alone_until
        self.tasks.append(Task(message, alone, self._deaths.get(message.offset, 0)))

    def advance(self) -> None:
        """Move past the finished messages, up to the first that is not."""
        while self.tasks and self.tasks[0].finished:
            self.position = self.tasks.popleft().message.offset + 1

    def mark(self, *, risking: Task | None = None, leaving: bool = False) -> OffsetAndMetadata:
        head = self.tasks[0] if self.tasks else None
        state = {
            "v": 1,
            "open": not leaving or self.position < self._alone_until,
            "deaths": head.deaths + (head is risking) if head else 0,
        }
        return OffsetAndMetadata(self.position, json.dumps(state), -1)


def _read(metadata: str | None) -> tuple[bool, int]:
    try:
        state = json.loads(metadata or "")
        return bool(state["open"]), max(int(state["deaths"]), 0)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return False, 0  # none yet, or reset by an operator's tool
