"""A `Work` message as the stages' own records."""

import re
from dataclasses import dataclass
from datetime import UTC

import numpy as np

from linewatch.boxes import Pixels
from linewatch.capture.decoding import pixels_of
from linewatch.records import Frame, Objects
from linewatch.report.canvas import png
from linewatch.station import Station
from linewatch.transport.failures import BadMessageError
from linewatch.transport.storage.store import Store
from linewatch.transport.v1 import inspection_pb2 as pb


def is_frame_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{32}", text))


def frame_of(ticket: pb.Ticket) -> Frame:
    return Frame(
        ticket.source,
        ticket.camera,
        ticket.sequence,
        ticket.video_frame if ticket.HasField("video_frame") else None,
        dict(sorted(ticket.tags.items())),
        ticket.frame_id,
        ticket.captured_at.ToDatetime(UTC),
        ticket.trigger or None,
    )


@dataclass(frozen=True)
class Parcel:
    """What a stage reads, and where it leaves its output. Blobs are fetched when asked for."""

    work: pb.Work
    station: Station
    store: Store

    @property
    def frame(self) -> Frame:
        return frame_of(self.work.ticket)

    def file(self) -> bytes:
        return self._read(self.work.image, "image")

    def image(self) -> Pixels:
        return pixels_of(self.file(), self.station.settings.capture)

    def prepared(self) -> Pixels:
        if not self.work.HasField("prepared"):
            return self.image()
        return pixels_of(self._read(self.work.prepared, "picture"), self.station.settings.capture)

    def set_prepared(self, image: Pixels) -> None:
        self.work.prepared.data = png(image)

    def objects(self) -> Objects:
        packed = pb.Objects.FromString(self._read(self.work.objects, "objects"))
        return Objects(
            tuple(packed.names),
            np.frombuffer(packed.boxes, "<f8").reshape(-1, 5),
            np.frombuffer(packed.classes, "<i4").astype(np.intp),
            np.frombuffer(packed.confidence, "<f8"),
            np.frombuffer(packed.cut, bool),
            np.frombuffer(packed.rivals, "<i4").astype(np.intp) if packed.rivals else None,
            np.frombuffer(packed.rival_share, "<f8") if packed.rival_share else None,
        )

    def set_objects(self, objects: Objects) -> None:
        rivals, share = objects.rivals, objects.rival_share
        self.work.objects.data = pb.Objects(
            names=objects.names,
            boxes=objects.boxes.astype("<f8").tobytes(),
            classes=objects.classes.astype("<i4").tobytes(),
            confidence=objects.confidence.astype("<f8").tobytes(),
            cut=objects.cut.tobytes(),
            rivals=b"" if rivals is None else rivals.astype("<i4").tobytes(),
            rival_share=b"" if share is None else share.astype("<f8").tobytes(),
        ).SerializeToString()

    def _read(self, blob: pb.Blob, what: str) -> bytes:
        if not blob.WhichOneof("place"):
            raise BadMessageError(f"The message has no {what}.")
        return self.store.get(blob.key) if blob.HasField("key") else blob.data
