"""What the frames around one frame of a continuous view showed. Some may still be on their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from sqlite3 import Connection, Row

from linewatch.console.messages import Result

# A fault has gone after so many frames in a row without it.
QUIET_FRAMES = 10
# Where frames are dropped, there may never be so many in a row. Then this many will do.
_PATCHY_QUIET_FRAMES = 30


def fault_list(result: Result) -> str:
    """Spaces stand at both ends, so that one fault is found as ` name `."""
    return f" {' '.join(result.faults)} " if result.faults else ""


def neighbours(db: Connection, stream: int | None, place: int, count: int) -> list[Row]:
    """So many frames after a place, or before it if `count` is negative. The nearest is first."""
    side, order = (">", "ASC") if count > 0 else ("<", "DESC")
    query = f"SELECT * FROM results WHERE stream = ? AND place {side} ? ORDER BY place {order}"
    return db.execute(f"{query} LIMIT ?", [stream, place, abs(count)]).fetchall()


def in_a_row(sequences: Sequence[int], count: int) -> bool:
    """Whether `count` of these frames follow one another with none missing.

    >>> in_a_row([1, 3, 4, 5], 3), in_a_row([5, 4, 2, 1], 3)
    (True, False)
    """
    return any(
        abs(a - b) == count - 1 for a, b in zip(sequences, sequences[count - 1 :], strict=False)
    )


def _is_quiet(sequences: Sequence[int]) -> bool:
    return len(sequences) >= _PATCHY_QUIET_FRAMES or in_a_row(sequences, QUIET_FRAMES)


def _up_to(fault: str, frames: Sequence[Row]) -> tuple[list[int], Row | None]:
    """The numbers of the frames without the fault, and then the first frame with it."""
    without: list[int] = []
    for frame in frames:
        if f" {fault} " in frame["faults"]:
            return without, frame
        without.append(frame["sequence"])
    return without, None


@dataclass(frozen=True)
class Around:
    db: Connection
    result: Result

    @cached_property
    def before(self) -> list[Row]:
        return neighbours(self.db, self.result.stream, self.result.place, -_PATCHY_QUIET_FRAMES)

    @cached_property
    def after(self) -> list[Row]:
        return neighbours(self.db, self.result.stream, self.result.place, _PATCHY_QUIET_FRAMES)

    def sighting(self, fault: str, side: Sequence[Row]) -> Row | None:
        """The nearest on that side, unless the fault had gone between it and this frame."""
        without, frame = _up_to(fault, side)
        return None if _is_quiet(without) else frame

    def parted(self, fault: str) -> tuple[Row, Row] | None:
        """The sightings on either side, if this frame completes a quiet time between them."""
        (back, earlier), (ahead, later) = _up_to(fault, self.before), _up_to(fault, self.after)
        quiet = _is_quiet([*back[::-1], self.result.number, *ahead])
        return (earlier, later) if quiet and earlier and later else None

    def may_open(self) -> bool:
        """Whether this frame can ever be the first of an incident."""
        last = neighbours(self.db, self.result.stream, self.result.place, -1)
        if not last or last[0]["sequence"] != self.result.number - 1:
            return True
        return any(_up_to(fault, last)[0] for fault in self.result.faults)
