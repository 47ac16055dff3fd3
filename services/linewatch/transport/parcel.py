"""A `Work` message as the stages' own records."""

import re
from dataclasses import dataclass, replace
from datetime import UTC
from typing import get_args

import numpy as np
from google.protobuf.message import DecodeError

from linewatch import records
from linewatch.boxes import Floats, Indices, Pixels
from linewatch.capture.decoding import pixels_of
from linewatch.pixels import png
from linewatch.records import Frame, Objects
from linewatch.station import Station
from linewatch.station.settings import MAX_NAME_CHARACTERS, Settings
from linewatch.transport.failures import BadMessageError
from linewatch.transport.storage.store import Store
from linewatch.transport.v1 import inspection_pb2 as pb

MAX_OBJECTS = 100_000
# Each mark of a book is compared with each fold.
MAX_BOOK_OBJECTS = 2000
MAX_SOURCE_CHARACTERS = 1000
MAX_REASON_BYTES = 4096
_CHARACTERS = {
    "station": MAX_NAME_CHARACTERS,
    "camera": records.MAX_CAMERA_CHARACTERS,
    "source": MAX_SOURCE_CHARACTERS,
    "idempotency_key": records.MAX_KEY_CHARACTERS,
} | dict.fromkeys(("frame_id", "station_version", "model", "image_sha256"), 64)
_FARTHEST_PX = 1e9


def is_frame_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{32}", text))


def check_origin(origin: pb.Submission | pb.Ticket, unreadable: pb.Unreadable) -> None:
    """Hold what a caller says of a frame to the limits. Fields that we do not know are dropped."""
    origin.DiscardUnknownFields()
    for name, limit in _CHARACTERS.items():
        if len(getattr(origin, name, "")) > limit:
            raise BadMessageError(f"The {name} is over the limit of {limit} characters.")
    records.check_tags(origin.tags)
    if origin.trigger not in {"", *get_args(records.TriggerKind)}:
        raise BadMessageError(f"There is no trigger {origin.trigger[:50]!r}.")
    if unreadable.ByteSize() > MAX_REASON_BYTES:
        raise BadMessageError(f"unreadable is over the limit of {MAX_REASON_BYTES} bytes.")
    try:
        origin.captured_at.ToDatetime(UTC)
    except (ValueError, OverflowError) as error:
        raise BadMessageError(f"captured_at is not a valid time: {error}") from error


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
        try:
            packed = pb.Objects.FromString(self._read(self.work.objects, "objects"))
            return _unpacked(packed, self.station.settings)
        except (DecodeError, ValueError) as error:
            raise BadMessageError(f"The objects are malformed: {error}.") from error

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


def _unpacked(packed: pb.Objects, settings: Settings) -> Objects:
    """A NaN length is over no limit, and class -1 is in no rule. Neither may become a pass."""
    names, limit = settings.detect.classes, MAX_BOOK_OBJECTS if settings.quality else MAX_OBJECTS
    if len(packed.cut) > limit:
        raise BadMessageError(f"The frame is over the limit of {limit:,} objects.")
    if len(packed.names) != len(names) or tuple(packed.names) != names:
        raise ValueError("their names are not the station's classes")
    boxes = np.frombuffer(packed.boxes, "<f8").reshape(-1, 5)
    if not np.all(np.abs(boxes) < _FARTHEST_PX) or np.any(boxes[:, 2:4] < 0):
        raise ValueError("a box has a size or place that no frame has")
    cut = np.frombuffer(packed.cut, np.uint8) > 0
    objects = Objects(
        names, boxes, _classes(packed.classes, names), _shares(packed.confidence), cut
    )
    if not packed.rivals and not packed.rival_share:
        return objects
    rivals, rival_share = _classes(packed.rivals, names), _shares(packed.rival_share)
    if not len(rivals) == len(rival_share) == len(objects):
        raise ValueError("some have no rival")
    return replace(objects, rivals=rivals, rival_share=rival_share)


def _classes(column: bytes, names: tuple[str, ...]) -> Indices:
    classes = np.frombuffer(column, "<i4").astype(np.intp)
    if np.any((classes < 0) | (classes >= len(names))):
        raise ValueError("a class is not one of the station's")
    return classes


def _shares(column: bytes) -> Floats:
    if not np.isfinite(shares := np.frombuffer(column, "<f8")).all():
        raise ValueError("a confidence is not a number")
    return shares.clip(0, 1)
