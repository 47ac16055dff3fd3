"""Sends stored frames through the stages again."""

from collections.abc import Iterator

from google.protobuf.message import DecodeError

from linewatch.transport import stages
from linewatch.transport.failures import BadMessageError
from linewatch.transport.kafka import broker, following, topics
from linewatch.transport.parcel import is_frame_id
from linewatch.transport.settings import Settings
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.storage.store import Store
from linewatch.transport.v1 import inspection_pb2 as pb
from linewatch.transport.work import archive, outlet


class Replayer:
    """A frame keeps its id, and is judged by the version that is published now."""

    def __init__(self, settings: Settings, station: str | None = None) -> None:
        self._store, self.sender = Store(settings), broker.Sender(settings)
        self._catalogue = Catalogue(self._store)
        self._station = self._catalogue.current(station) if station else None

    def replay(self, frame_id: str) -> pb.Ticket:
        if not is_frame_id(frame_id):
            raise BadMessageError(f"{frame_id!r:.50} is not a frame's id of 32 hex digits.")
        work = archive.find(self._store, frame_id)
        ticket = work.ticket
        station = self._station or self._catalogue.current(ticket.station)
        ticket.station, ticket.station_version = station.settings.name, station.version
        ticket.model = station.model
        outlet.forward(self.sender, self._store, stages.route(station)[0], work)
        return ticket


def dead_letters(settings: Settings, *, consume: bool) -> Iterator[pb.DeadLetter]:
    """Those not yet consumed. They count as consumed only once the caller has had them all."""
    with broker.consumer(settings, group_id=settings.topic("replay")) as client:
        client.assign(broker.partitions(client, settings.topic(topics.DEAD_LETTERS)))
        for message in following.to_the_end(client):
            try:
                letter = pb.DeadLetter.FromString(message.value or b"")
            except DecodeError:
                letter = pb.DeadLetter(reason="The message is not a linewatch.v1.DeadLetter.")
            yield letter
        if consume:
            client.commit(timeout_ms=broker.TIMEOUT_MS)
