"""The failures that have a cause worth telling a user."""

import difflib
from collections.abc import Iterable

_LONGEST_WORD, _MOST_OFFERED = 200, 50


class LinewatchError(Exception):
    """The job cannot run as asked. The message says why."""


class UnreadableError(Exception):
    """One frame cannot be judged. It gets the verdict `unreadable`, and the others go on."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(f"{cause}: {detail}")
        self.cause, self.detail = cause, detail


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else a list of them.

    >>> suggestion("Huls", ["hulls", "rods"])
    "Did you mean 'hulls'?"
    >>> suggestion("x" * 10**7, map(str, range(5000)))[-22:]
    '48, 49 and 4,950 more.'
    """
    known = list(known)
    if near := difflib.get_close_matches(word[:_LONGEST_WORD].lower(), known, n=1):
        return f"Did you mean '{near[0]}'?"
    more = f" and {len(known) - _MOST_OFFERED:,} more" if len(known) > _MOST_OFFERED else ""
    return f"Choose from: {', '.join(known[:_MOST_OFFERED])}{more}."
