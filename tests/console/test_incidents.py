"""From results, in any order and any number of times, to incidents and their events."""

import json
import random
import sqlite3
from datetime import timedelta
from pathlib import Path

import jsonschema
import pytest
from cloudevents.http import from_json

from linewatch.console.history import keeping, retention, runs, search
from linewatch.console.history.database import Database, now_ms
from linewatch.console.history.incidents import record_of
from linewatch.console.history.keeping import History, Position
from linewatch.console.history.retention import Retention
from linewatch.console.history.tallies import PERIODS
from linewatch.console.history.trends import Trends
from linewatch.errors import LinewatchError
from tests.console import made

SCHEMA = Path(__file__).parents[2] / "docs/schemas/incident.json"
CLEAN, HULL = (), (100,)


def incidents(history):
    with history.database.reading() as db:
        return search.newest(db, search.Search(), 10_000)[::-1]


def spans(history):
    return [(each.frames, each.opened_ms, each.closed_ms) for each in incidents(history)]


def frames_counted(history):
    with history.database.reading() as db:
        return Trends(db, PERIODS["1h"].starts_s()).counts()[0].sum()


def test_a_hull_in_view_for_300_frames_is_one_incident_opened_and_closed(history):
    results = made.view([CLEAN] * 5 + [HULL] * 300 + [CLEAN] * 10)
    history.take(results[:6])
    (opened,) = made.events(history)
    history.take(results[6:-1])
    assert not made.events(history)
    history.take(results[-1:])
    (closed,) = made.events(history)

    assert (opened["data"]["state"], closed["data"]["state"]) == ("opened", "closed")
    assert opened["subject"] == closed["subject"]
    assert closed["data"]["frames"] == 300
    assert closed["data"]["opened_at"][:-7] == json.loads(results[5])["captured_at"][:-7]
    assert opened["data"]["alarm_ids"] == [json.loads(results[5])["alarms"][0]["id"]]
    for event in (opened, closed):
        jsonschema.validate(event, json.loads(SCHEMA.read_text()))
        assert from_json(json.dumps(event))["id"] == event["id"]


def test_the_published_schema_is_current(cli):
    assert cli("schema", "incident").stdout == SCHEMA.read_text()


@pytest.mark.parametrize("seed", range(8))
def test_order_and_duplicates_change_nothing(history, tmp_path, seed):
    chance = random.Random(seed)
    frames = []
    for _ in range(3):  # a hull that is sometimes missed for a few frames, and then a quiet time
        for _ in range(4):
            frames += [HULL] * chance.randint(1, 8) + [CLEAN] * chance.randint(0, 9)
        frames += [CLEAN] * 12
    results = made.view(frames)
    in_order = History(Database(tmp_path / "in order"), Retention())
    in_order.take(results)
    for result in chance.sample(results * 2, 2 * len(results)):
        history.take([result])

    assert len(spans(in_order)) == 3
    assert spans(history) == spans(in_order)
    assert (
        sorted(e["data"]["state"] for e in made.events(history)) == ["closed"] * 3 + ["opened"] * 3
    )
    assert frames_counted(history) == len(frames)


def test_a_camera_that_drops_every_other_frame_still_tells_two_hulls_apart(history):
    history.take(made.view([HULL] * 20 + [CLEAN] * 60 + [HULL] * 20)[::2])
    assert [each.frames for each in incidents(history)] == [10, 10]


@pytest.mark.parametrize("review", ["acknowledged", "false"])
def test_a_second_hull_is_a_new_incident_though_the_first_is_reviewed(history, review):
    results = made.view([(100,)] * 5 + [(700, 101)] * 5 + [(101,)] * 10 + [(101, 400)])
    history.take(results[:5])
    history.review(incidents(history)[0].number, review, "")
    history.take(results[5:])
    assert [(i.message, i.review, i.closed_ms is None) for i in incidents(history)] == [
        ("Long hull at 100", review, True),
        ("Long hull at 700", "new", False),
        ("Long hull at 400", "new", True),
    ]


@pytest.mark.parametrize("trigger", [None, "signal", "settle", "hardware"])
def test_each_file_or_part_is_an_incident_by_itself(history, trigger):
    results = [made.result((1, 2), alarms=[("count", None)], trigger=trigger) for _ in range(3)]
    history.take([*results, made.result(trigger=trigger), *results])
    assert [(i.kinds, len(i.alarm_ids)) for i in incidents(history)] == [
        (["oversize", "count"], 3)
    ] * 3
    assert [event["data"]["state"] for event in made.events(history)] == ["opened", "closed"] * 3


def test_cameras_and_videos_are_kept_apart(history):
    videos = [
        made.result(HULL, source=s, video_frame=n) for s in ("a.mp4", "b.mp4") for n in (0, 1)
    ]
    history.take(videos + made.view([HULL] * 3, camera="1") + made.view([HULL] * 3, camera="2"))
    assert sorted(each.frames for each in incidents(history)) == [2, 2, 3, 3]


def test_a_replay_that_finds_a_fault_is_heard_but_not_counted_again(history):
    first = made.result(id="a" * 32, alarms=[("unreadable", None)])
    again = made.result(HULL, id="a" * 32, version="v2")
    history.take([first, again, again, first])
    assert sorted(each.kinds for each in incidents(history)) == [["oversize"], ["unreadable"]]
    assert frames_counted(history) == 1


def test_an_incident_closes_when_its_camera_stops_but_not_while_we_were_away(history, monkeypatch):
    results = made.view([HULL] * 4)
    history.take(results[:3])
    later_ms = now_ms() + runs.PATIENCE_MS + 1000
    monkeypatch.setattr(runs, "now_ms", lambda: later_ms)
    history.close_silent(listening_since_ms=later_ms)
    assert incidents(history)[0].closed_ms is None
    history.close_silent(listening_since_ms=0)
    history.take(results[3:])
    assert [each.closed_ms is None for each in incidents(history)] == [False, True]
    with history.database.reading() as db:
        assert record_of(db, incidents(history)[1].opinion) == results[3]


@pytest.mark.parametrize("order", [1, -1])
def test_a_camera_fault_lasts_from_its_alarm_to_its_recovery(history, order):
    events = [made.camera_event(made.NOW), made.camera_event(made.NOW, made.NOW + timedelta(0, 7))]
    history.take(alarms=events[::order] * 2)
    (incident,) = incidents(history)
    assert (incident.message, incident.kinds) == ("The camera is silent", ["camera"])
    assert incident.closed_ms - incident.opened_ms == 7000
    assert len(made.events(history)) == 2


def test_a_restart_loses_no_incident_review_event_or_position(tmp_path):
    results, position = made.view([HULL] * 20 + [CLEAN] * 10), Position("results", 0, 9, 1)
    before = History(Database(tmp_path), Retention())
    before.take(results[:10], positions=[position])
    before.review(1, "acknowledged", "night shift")
    with pytest.raises(ZeroDivisionError):
        before.publish(lambda *_: 1 / 0)
    with pytest.raises(LinewatchError, match="Another console"):
        Database(tmp_path)
    before.database.close()

    after = History(Database(tmp_path), Retention())
    assert after.positions() == [position]
    after.take(results[5:])
    assert [(i.frames, i.reviewed_by) for i in incidents(after)] == [(20, "night shift")]
    assert [event["data"]["state"] for event in made.events(after)] == ["opened", "closed"]


def test_a_batch_that_fails_leaves_its_position_unread(history):
    with pytest.raises(ZeroDivisionError):
        history.take(
            [made.result(), made.result(HULL)], (), [Position("t", 0, 1, 1)], lambda: 1 / 0
        )
    assert (history.positions(), incidents(history), frames_counted(history)) == ([], [], 0)


def test_garbled_messages_are_skipped_and_the_rest_is_kept(history):
    good = json.loads(made.result(HULL))
    changes = [{"objects": []}, {"captured_at": "soon"}, {"sequence": -1}, {"verdict": 1}]
    changes += [{"captured_at": "10000-01-01T00:00:00Z"}, {"camera": "\ud800"}]
    bad = [b"", b"\xff", b"[" * 10_000, *(json.dumps(good | c).encode() for c in changes)]
    history.take([*bad, json.dumps(good | {"sequence": 2**64 - 1, "new": 1}).encode()], bad)
    assert len(incidents(history)) == 1


def test_a_file_of_a_later_format_or_of_none_is_refused_and_left_alone(tmp_path):
    file = tmp_path / "history.sqlite"
    sqlite3.connect(file).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(LinewatchError, match="later linewatch"):
        Database(tmp_path)
    file.write_text("notes " * 100)
    with pytest.raises(LinewatchError, match="not a database"):
        Database(tmp_path)
    assert file.read_text() == "notes " * 100


def test_the_file_stops_growing_and_keeps_what_was_marked_false(tmp_path):
    history, picture = History(Database(tmp_path), Retention(max_mb=1)), random.randbytes(20_000)
    for number in range(60):
        results = [made.result(HULL), *(made.result() for _ in range(20))]
        history.take(results, pictures=lambda: {"image": picture})
        history.take([made.result(HULL) for _ in range(15)])
        if not number:
            history.review(1, "false", "")
        made.events(history)
        while history.forget_some():
            pass
    with history.database.reading() as db:
        assert db.execute("PRAGMA page_count").fetchone()[0] * 4096 < 1.2e6
        kept = db.execute("SELECT number FROM incidents JOIN pictures USING (opinion)").fetchall()
    assert 1 in {row[0] for row in kept}
    assert incidents(history)[-1].number == 60 * 16


def test_old_history_expires_but_an_open_incident_stays(history, monkeypatch):
    history.take([made.result(HULL)], [made.camera_event(made.NOW)])
    assert not history.forget_some()
    monkeypatch.setattr(retention, "now_ms", lambda: keeping.now_ms() + 91 * 86_400_000)
    while history.forget_some():
        pass
    assert [each.kinds for each in incidents(history)] == [["camera"]]
    with history.database.reading() as db:
        assert not [*db.execute("SELECT 1 FROM results UNION ALL SELECT 1 FROM records")]
