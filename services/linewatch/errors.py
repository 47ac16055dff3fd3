"""The failures that have a cause worth telling a user."""

import difflib
from collections.abc import Iterable


class LinewatchError(Exception):
    """The job cannot run as asked. The message says why."""


class UnreadableError(Exception):
    """One frame cannot be judged. It gets the verdict `unreadable`, and the others go on."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(f"{cause}: {detail}")
        self.cause, self.detail = cause, detail


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    known = list(known)
    if near := difflib.get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(known)}."
