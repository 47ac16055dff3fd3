"""What users stored in format version 1 must open in every release. Never regenerate `v1/`."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from linewatch import stations
from linewatch.console.history import incidents, search
from linewatch.console.history.database import FILE_NAME, Database
from linewatch.console.history.keeping import History
from linewatch.console.history.retention import Retention
from linewatch.console.messages import Result
from linewatch.station import load_station
from linewatch.transport.parcel import Parcel
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.work import archive
from tests.console import made

V1 = Path(__file__).with_name("v1")


class Folder:
    def __init__(self, root):
        self.root = root

    def get(self, key):
        return (self.root / key).read_bytes()

    def put(self, key, data):
        (self.root / key).parent.mkdir(exist_ok=True)
        (self.root / key).write_bytes(data)


def test_a_station_file():
    settings = load_station(V1 / "station.yaml").settings
    assert (settings.capture.bit_depth, settings.preprocess.region.width_px) == (12, 144)
    assert (settings.preprocess.steps[0].tiles, settings.detect.confidence) == (4, 0.47)
    measure = settings.measure
    assert (measure.central_mm_per_px, measure.oversize.max_length_mm) == (1.25, 60)
    assert (measure.counts[0].max, measure.forbidden_classes) == (2500, ("spring",))


def test_a_stored_frame_with_its_published_station():
    store = Folder(V1 / "store")
    work = archive.find(store, "5f" * 16)
    station = Catalogue(store).current("line-3")
    assert station == load_station(V1 / "station.yaml")
    assert station.version == work.ticket.station_version  # so its alarms keep their ids
    parcel = Parcel(work, station, store)
    assert parcel.image().shape == (120, 160)
    assert (parcel.frame.camera, parcel.frame.sequence) == ("table", 7)
    assert parcel.frame.tags == {"batch": "A7"}
    assert parcel.frame.captured_at == datetime(2027, 1, 4, 9, 30, tzinfo=UTC)


def test_a_station_is_published_whole_and_with_no_key_that_it_does_not_use(tmp_path):
    for name in stations.names():
        Catalogue(Folder(tmp_path)).publish(station := load_station(name))
        assert Catalogue(Folder(tmp_path)).current(name) == station
    assert "doubt" not in (tmp_path / "stations" / load_station("hulls").version).read_text()


def test_the_consoles_history(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as file:
        file.executescript((V1 / "history.sql").read_text())
    with closing(Database(tmp_path)) as database:
        History(database, Retention()).take([made.result([9])])
        with database.reading() as db:
            found = search.newest(db, search.Search(), 10)
            lying, marked, silent, _ = sorted(found, key=lambda incident: incident.number)
            record = Result.model_validate_json(incidents.record_of(db, marked.opinion))
    assert (silent.kinds, lying.kinds, lying.frames) == (["camera"], ["oversize"], 2)
    assert (marked.review, marked.reviewed_by) == ("false", "night shift")
    assert record.tags == {"batch": "A7"}
