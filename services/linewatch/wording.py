"""Counts, paths and other people's text, as they are shown."""

import os


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """With whatever a terminal would obey written as an escape."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def source_name(path: str | os.PathLike[str]) -> str:
    """A path as text that can be written, even if its name is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
