"""Where a frame's files lie in the store: briefly for all frames, and long for those that alarm."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from linewatch.errors import UnreadableError
from linewatch.records import Inspection
from linewatch.report import pictures
from linewatch.transport.failures import FullError, MissingError
from linewatch.transport.parcel import Parcel
from linewatch.transport.storage.store import EVIDENCE, FRAMES, Store
from linewatch.transport.v1 import inspection_pb2 as pb

# A frame's further alarms point at its overview, so that drawing does not hold them all up.
MAX_CLOSE_UPS = 20
_uploads = ThreadPoolExecutor(8, "evidence")
log = logging.getLogger(__name__)


def keep(store: Store, ticket: pb.Ticket, image: bytes, folder: str = FRAMES) -> pb.Work:
    """The ticket goes last: where it is, the image is too."""
    work = _work(ticket, folder)
    store.put(work.image.key, image)
    store.put(f"{folder}/{ticket.frame_id}/ticket", ticket.SerializeToString())
    return work


def find(store: Store, frame_id: str, folders: tuple[str, ...] = (FRAMES, EVIDENCE)) -> pb.Work:
    """A stored frame, as capture first sent it on."""
    for folder in folders:
        with suppress(MissingError):
            return _work(pb.Ticket.FromString(store.get(f"{folder}/{frame_id}/ticket")), folder)
    raise MissingError(f"The store has no frame {frame_id}. It may have expired.")


def _work(ticket: pb.Ticket, folder: str) -> pb.Work:
    return pb.Work(ticket=ticket, image=pb.Blob(key=f"{folder}/{ticket.frame_id}/image"))


def preserve(store: Store, ticket: pb.Ticket, image: bytes = b"") -> None:
    """Keep a frame for as long as its alarms, if it is given or stored, and there is room."""
    with suppress(MissingError, FullError):
        keep(store, ticket, image or store.get(_work(ticket, FRAMES).image.key), EVIDENCE)


def draw_evidence(parcel: Parcel, inspection: Inspection) -> list[str | None]:
    """A key in the bucket for each alarm. With no picture or no room, the alarms go without.

    The frame's file is left in the parcel. Each picture goes up while the next is drawn.
    """
    store, ticket, uploads = parcel.store, parcel.work.ticket, []

    def save(name: str, jpeg: bytes) -> str:
        key = f"{EVIDENCE}/{ticket.frame_id}/{name}.jpg"
        uploads.append(_uploads.submit(store.put, key, jpeg))
        return store.root + key

    try:
        parcel.work.image.data = parcel.file()
        image = parcel.image()
        close_ups = {
            alarm.id: save(alarm.id, own)
            for alarm in inspection.alarms[:MAX_CLOSE_UPS]
            if (own := pictures.evidence(image, inspection, alarm))
        }
        overview = save(ticket.station_version, pictures.overview(image, inspection))
        for upload in uploads:
            upload.result()
        return [close_ups.get(alarm.id, overview) for alarm in inspection.alarms]
    except (UnreadableError, MissingError, FullError) as error:
        log.warning("No evidence picture: %s", error)
        return [None] * len(inspection.alarms)
