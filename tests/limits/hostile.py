"""Odd values, and ways to spoil a good document or file with them."""

import copy
import random
from contextlib import contextmanager

from linewatch.errors import LinewatchError
from tests.limits.capped import TIMES

NUMBERS = [0, -1, 1, 0.5, 1e-9, 1e-320, 1e12, 1e308, -1e308, 2**31, 2**63, 10**400]
NUMBERS += [float("nan"), float("inf"), float("-inf")]
TEXTS = ["", " ", "a\0b", "\ud800", "é😀\u202e", "../a", "%s{0}<b>", "1e999", "x" * 5000]
ODD = [None, True, *NUMBERS, *TEXTS, [], [[]], [None], ["a", "a"], {}, {"a": {}}, {"": None}]
ABSENT = object()


def places(document, path=()):
    """The path of every value, but for the third and later ones of a list."""
    if isinstance(document, dict | list):
        keys = document if isinstance(document, dict) else range(min(len(document), 2))
        for key in keys:
            yield (*path, key)
            yield from places(document[key], (*path, key))


def with_value(document, path, value):
    changed = copy.copy(document)
    if path[1:]:
        changed[path[0]] = with_value(document[path[0]], path[1:], value)
    elif value is ABSENT:
        del changed[path[0]]
    else:
        changed[path[0]] = value
    return changed


def every_change(document, values=(ABSENT, *ODD)):
    """A name for each, and the document with one value left out or made odd."""
    for path in places(document):
        for value in values:
            yield f"{path} = {value!r:.40}", with_value(document, path, value)


def damaged(data, count, words=(), head=None):
    """So many copies, the same in every run, each with up to four stretches overwritten, cut out
    or put in. Half of the stretches lie in its first `head` bytes."""
    chance = random.Random(len(data))
    pieces = [b"", b"\0", b"\xff", b"\0" * 4, b"\xff" * 4, b"\x7f\xff", *map(str.encode, words)]
    for _ in range(count * TIMES):
        spoiled = bytearray(data)
        for _ in range(chance.choice([1, 1, 2, 4])):
            at = chance.randint(0, min(chance.choice([head, None]) or len(data), len(spoiled)))
            piece = chance.choice([*pieces, chance.randbytes(1), chance.randbytes(2)])
            spoiled[at : at + chance.choice([len(piece)] * 6 + [0, 0, 3, len(data)])] = piece
        yield bytes(spoiled)


@contextmanager
def right_or_refused(what="", refusal=LinewatchError):
    """A refusal is short, can be printed, and is not about memory."""
    try:
        yield
    except refusal as error:
        message = str(error).encode(errors="backslashreplace").decode()
        if not 10 < len(message) < 8000 or "allocate" in message:
            raise AssertionError(f"{what!r:.3000}: an unclear refusal: {message:.500}") from error
    except Exception as error:
        error.add_note(f"The input: {what!r:.3000}")
        raise


def no_constant(name):
    """For `json.loads`."""
    raise AssertionError(f"{name} is not JSON")
