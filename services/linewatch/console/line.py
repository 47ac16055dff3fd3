"""What the console needs from the line, be it in this process or in services."""

from collections.abc import Sequence
from typing import Protocol

from linewatch.capture.cameras import CameraState
from linewatch.station import Station

# A fault that the console adds to a camera's own, while its capture service does not answer.
NO_CONTACT = "no contact"
ORIGINAL = "image"


class Line(Protocol):
    """Threads may share one. Every refusal is a `LinewatchError`."""

    def troubles(self) -> Sequence[str]:
        """Why the pages may be out of date. It answers at once."""

    def cameras(self) -> Sequence[CameraState]:
        """It answers at once."""

    def picture(self, camera: str, max_side_px: int) -> bytes | None: ...

    def stations(self) -> Sequence[str]:
        """Those that a camera can be switched to. It answers at once."""

    def switch(self, camera: str, station: str) -> None: ...

    def station(self, name: str) -> Station: ...

    def save(self, station: Station) -> None: ...

    def file(self, frame_id: str, name: str) -> bytes | None:
        """A frame's ORIGINAL, `<alarm id>.jpg` or `<station version>.jpg`, if it is kept."""
