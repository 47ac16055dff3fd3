"""What can be said of each camera now."""

from dataclasses import dataclass
from sqlite3 import Connection, Row

from linewatch.capture.cameras import CameraState
from linewatch.console.history.database import now_ms
from linewatch.console.line import Line

# An older verdict is not shown as the camera's present state.
FRESH_MS = 10_000
_MOST_SUBMITTERS, _SUBMITTER_MS = 32, 86_400_000


@dataclass(frozen=True)
class Tile:
    """A camera that capture runs has a `state`. One that only submits frames has none."""

    name: str
    state: CameraState | None
    latest: Row | None
    overdue: bool = False

    @property
    def station(self) -> str:
        return self.state.station if self.state else self.latest["station"] if self.latest else ""

    @property
    def condition(self) -> tuple[str, str]:
        """A style, and the word for it."""
        if self.state and self.state.faults:
            return "fault", ", ".join(self.state.faults).capitalize()
        if self.overdue:
            return "fault", "No verdicts"
        if self.latest and _is_fresh(self.latest, self.state):
            return self.latest["verdict"], self.latest["verdict"].capitalize()
        return "idle", "Idle"


def _is_fresh(latest: Row, state: CameraState | None) -> bool:
    slow_ms = 3000 / state.fps if state and state.trigger == "rate" and state.fps else 0
    return bool(now_ms() - latest["captured_ms"] < max(FRESH_MS, slow_ms))


class Tiles:
    def __init__(self, line: Line) -> None:
        self._line = line
        # For each camera: its latest verdict's frame, its count of frames then, and when we first
        # saw it send a later one.
        self._answered: dict[str, tuple[str, int, int | None]] = {}

    def of_cameras(self, db: Connection) -> list[Tile]:
        found = []
        for state in sorted(self._line.cameras(), key=lambda state: state.name):
            latest = db.execute("SELECT * FROM cameras WHERE name = ?", [state.name]).fetchone()
            found.append(Tile(state.name, state, latest, self._is_overdue(state, latest)))
        return found

    def of_all(self, db: Connection) -> list[Tile]:
        """The cameras, and then whoever has lately submitted frames."""
        found = {tile.name: tile for tile in self.of_cameras(db)}
        recent = "SELECT * FROM cameras WHERE noted_ms > ? ORDER BY noted_ms DESC LIMIT ?"
        rows = db.execute(recent, [now_ms() - _SUBMITTER_MS, len(found) + _MOST_SUBMITTERS])
        others = [Tile(row["name"], None, row) for row in rows if row["name"] not in found]
        return [*found.values(), *sorted(others[:_MOST_SUBMITTERS], key=lambda tile: tile.name)]

    def _is_overdue(self, state: CameraState, latest: Row | None) -> bool:
        """Whether it sends frames, and their verdicts do not come or are far behind."""
        frame_id = latest["frame_id"] if latest else ""
        answered, frames, sent_ms = self._answered.get(state.name, (None, 0, None))
        if answered != frame_id or state.frames < frames:
            frames, sent_ms = state.frames, None
        elif state.frames > frames:
            sent_ms = sent_ms or now_ms()
        self._answered[state.name] = frame_id, frames, sent_ms
        if state.faults:
            return False
        if state.trigger == "rate" and state.fps and latest and not _is_fresh(latest, state):
            return True
        return sent_ms is not None and now_ms() - sent_ms > FRESH_MS
