"""The cameras' outlet in a service. Everything goes into the spool first, and couriers send it."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from linewatch.capture.camera_file import Camera
from linewatch.capture.outbox import Taken
from linewatch.errors import UnreadableError, suggestion
from linewatch.pixels import jpeg, png
from linewatch.published import camera_event_json
from linewatch.records import CameraEvent, digest
from linewatch.transport.cameras.spool import Lane
from linewatch.transport.failures import MissingError
from linewatch.transport.v1 import inspection_pb2 as pb

_EVENTS = "events"
log = logging.getLogger(__name__)


class Spool:
    """Each camera has a lane and an equal share of the limit, so that none can starve another."""

    def __init__(
        self,
        folder: Path | None,
        cameras: Sequence[Camera],
        limit_bytes: int,
        stations: Callable[[], list[str]],
    ) -> None:
        self.limit_bytes, self.stations = limit_bytes, stations
        self._share = limit_bytes // max(len(cameras), 1)
        self.unsaved_events: deque[bytes] = deque(maxlen=10_000)
        if not folder:  # there are no cameras
            return
        self.events = Lane(folder / _EVENTS)
        # Frames of a camera that has since left the cameras file are sent too.
        names = {each.name for each in folder.iterdir() if each.is_dir()} - {_EVENTS}
        self.lanes = {
            name: Lane(folder / name) for name in names | {digest(c.name) for c in cameras}
        }

    def has_room(self, camera: str) -> bool:
        return self.lanes[digest(camera)].has_room(self._share)

    def take(self, taken: Taken) -> None:
        # A watched folder's position moves on only when its file's copy is safe.
        data, sync = _submission(taken).SerializeToString(), taken.camera.kind == "folder"
        self.lanes[digest(taken.camera.name)].put(data, sync=sync)
        taken.done()

    def tell(self, event: CameraEvent) -> None:
        level = logging.INFO if event.recovered_at else logging.WARNING
        log.log(level, "Camera %r is %s", event.camera, event.message)
        line = camera_event_json(event)
        try:
            if not self.unsaved_events:
                return self.events.put(line)
        except OSError as error:
            log.error("A camera's alarm cannot be spooled, and waits in memory: %s", error)
        return self.unsaved_events.append(line)

    def station_name(self, station: str) -> str:
        return station

    def find_station(self, station: str) -> str:
        if station not in (known := self.stations()):
            hint = suggestion(station[:100], known)
            raise MissingError(f"No station {station[:110]!r} is published. {hint}")
        return station


def _submission(taken: Taken) -> pb.Submission:
    frame, content = taken.frame, taken.content
    submission = pb.Submission(
        station=taken.station,
        camera=frame.camera,
        source=frame.source[-1000:],
        idempotency_key=taken.key,
        tags=frame.tags,
        sequence=frame.sequence,
        video_frame=frame.video_frame,
        trigger=frame.trigger or "",
    )
    submission.captured_at.FromDatetime(frame.captured_at)
    if isinstance(content, UnreadableError):
        submission.unreadable.cause, submission.unreadable.detail = content.cause, content.detail
    elif isinstance(content, bytes):
        submission.image = content
    elif taken.camera.kind == "stream" and frame.video_frame is None:
        # Its codec has lost far more than this does, and PNG takes ten times as long.
        submission.image = jpeg(content, 97)
    else:
        submission.image = png(content)
    return submission
