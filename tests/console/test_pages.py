"""The pages over HTTP: what they find, what they export and what they refuse."""

import csv
import io
import itertools
import json
import re
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest

from linewatch.console import tiles
from linewatch.console.false_alarms import false_alarms
from linewatch.console.history.tallies import MOST_TALLIED, PERIODS
from linewatch.errors import LinewatchError
from tests.console import made

PAGES = ("/", "/incidents", "/trends", "/stations", "/pulse")
NOON = datetime(2026, 7, 1, 12, tzinfo=UTC)


def table(visitor, **filters):
    text = visitor.get("/incidents.csv", params=filters).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def listed(page):
    return re.findall(r"<bdi>(.*?)</bdi>", page.text)


def words(page):
    return " ".join(re.sub(r"<[^>]+>", " ", page.text).split())


def test_pages_load_nothing_from_elsewhere(visitor, take):
    assert {visitor.get(path).status_code for path in PAGES} == {200}
    take([made.result((1,))], [made.camera_event(made.NOW)])
    for path in (*PAGES, "/incidents/1", "/incidents/2"):
        page = visitor.get(path).raise_for_status()
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert all(
            re.match("/(?!/)|#", url) for url in re.findall('(?:src|href)="(.*?)"', page.text)
        )


def test_every_combination_of_filters_finds_the_same_on_the_page_and_in_the_csv(visitor, take):
    made_of = list(itertools.product("ab", ("count", "class"), ("7", "8"), (0, 2)))
    take(
        made.result(
            alarms=[(kind, None)],
            camera=camera,
            tags={"Batch": batch},
            source=f"{camera} {kind} {batch} {hour}",
            captured_at=NOON + timedelta(hours=hour, seconds=30 + number / 100),
        )
        for number, (camera, kind, batch, hour) in enumerate(made_of)
    )
    visitor.cookies["linewatch-zone"] = "Europe/Berlin"
    times = [({}, None), ({"since": "2026-07-01T15:00"}, 2), ({"until": "2026-07-01T14:00"}, 0)]
    tags = [("", None), ("batch = 7", "7"), ("8", "8")]
    for camera, kind, tag, time in itertools.product(("", "a"), ("", "class"), tags, times):
        wanted = camera or None, kind or None, tag[1], time[1]
        expected = [
            " ".join(map(str, each))
            for each in sorted(made_of, key=lambda each: each[3])
            if all(want in {None, has} for want, has in zip(wanted, each, strict=True))
        ]
        filters = {"camera": camera, "kind": kind, "tag": tag[0]} | time[0]
        assert listed(visitor.get("/incidents", params=filters)) == expected[::-1]
        assert [row["source"] for row in table(visitor, **filters)] == expected[::-1]


def test_paging_and_the_csv_miss_nothing_though_times_are_equal(visitor, take):
    take(made.result((1,), source=str(n), captured_at=NOON) for n in range(530))
    seen, link = [], ["", "/incidents?kind=oversize"]
    while link:
        page = visitor.get(link[1].replace("&amp;", "&"))
        seen += listed(page)
        link = re.search(r'id="older" href="(.*?)"', page.text)
    assert seen == [row["source"] for row in table(visitor)] == [*map(str, range(530))][::-1]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_stays_text_in_the_csv(visitor, take, name):
    take([made.result((1,), camera=name, source=name, station=name, tags={name: 'é,"\n'})])
    (row,) = table(visitor, camera=name)
    assert {row["camera"], row["source"], row["station"]} == {f"'{name}"}
    assert row["tags"] == f"'{name}=é,\"\n"


def test_acknowledging_all_leaves_what_came_after_the_page_was_drawn(visitor, take):
    take([made.result((1,)), made.result((1,)), made.result((1,))])
    visitor.submit("/incidents/1/review", review="false")
    through = re.search(r'name="through" value="(\d+)"', visitor.get("/incidents").text)[1]
    take([made.result((1,))])
    visitor.submit("/incidents/acknowledge", through=through)
    assert [row["review"] for row in table(visitor)] == ["new", *["acknowledged"] * 2, "false"]


def test_a_fault_that_is_acknowledged_but_not_over_stays_in_sight(visitor, take):
    take([made.result((1,))], [made.camera_event(made.NOW)])
    visitor.submit("/incidents/acknowledge", through=2)
    assert "No new incidents 1 still ongoing" in words(visitor.get("/trends"))
    assert [row["kinds"] for row in table(visitor, review="ongoing", camera="table")] == ["camera"]
    take(alarms=[made.camera_event(made.NOW, made.NOW)])
    assert "ongoing" not in words(visitor.get("/trends"))
    assert not table(visitor, review="ongoing")


@pytest.mark.parametrize("password", ["", "pässwörter"])
def test_frames_marked_false_come_back_whole(running, take, password, monkeypatch, tmp_path):
    picture = cv2.imencode(".tiff", np.full((20, 20), 4000, np.uint16))[1].tobytes()
    results = [made.result((1, 2)) for _ in range(3)]
    take(results[:2], pictures=lambda: {"image": picture})
    take(results[2:])
    for number in (1, 3):
        running.console.history.review(number, "false", "")
    if password:
        with pytest.raises(LinewatchError, match="LINEWATCH_CONSOLE_PASSWORD"):
            list(false_alarms(running.url))
    monkeypatch.setenv("LINEWATCH_CONSOLE_PASSWORD", password)
    expired, whole = false_alarms(running.url)
    assert (whole.picture, whole.suffix, expired.picture) == (picture, ".tiff", None)
    assert whole.result == json.loads(results[0])
    assert whole.alarm_ids == [alarm["id"] for alarm in whole.result["alarms"]]
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(LinewatchError, match="whole"):
        list(false_alarms(str(tmp_path / "cut.zip")))


def test_a_12_bit_original_is_not_shown_black(visitor, take):
    picture = cv2.imencode(".png", np.full((20, 30), 4095, np.uint16))[1].tobytes()
    take([made.result((1,))], pictures=lambda: {"image": picture})
    shown = np.frombuffer(visitor.get("/incidents/1/original").content, np.uint8)
    assert np.array_equal(cv2.imdecode(shown, cv2.IMREAD_GRAYSCALE), np.full((20, 30), 255))


def test_trends_give_the_reject_rate_the_drift_and_the_feeder(visitor, take):
    spread, now = np.random.default_rng(1).normal(0, 2, 200), datetime.now(UTC)
    take(
        made.result(
            lengths=length + spread, camera="table", captured_at=now - timedelta(minutes=ago)
        )
        for ago, length in ((50, 40), (30, 41), (1, 42))
    )
    faults = [[("missing", 7)], [("missing", 7)], [("duplicate", 7)], [("missing", 2)], [], [], []]
    take(made.result(alarms=a, lengths=(), camera="gatherer", station="atlas") for a in faults)
    for period in PERIODS:
        assert "Reject rate 40% Frames inspected 10" in words(
            visitor.get(f"/trends?period={period}")
        )
    text = words(visitor.get("/trends?period=1h"))
    assert "atlas on gatherer Feeder 7 3 missing, duplicate Feeder 2 1 missing" in text
    median, drift = re.search(r"([\d.]+) px ▲ \+([\d.]+)%", text).groups()
    assert float(median) == pytest.approx(42 + np.median(spread), abs=0.15)
    assert float(drift) == pytest.approx(5, abs=0.4)
    assert "Reject rate 0% Frames inspected 3" in words(visitor.get("/trends?camera=table"))


def test_an_old_pass_is_not_shown_as_the_present(visitor, take, cameras):
    old = datetime.now(UTC) - timedelta(minutes=2)
    cameras.add("waiting", "books", trigger="signal", fps=0)
    cameras.add("blind", "books", faults=("covered",))
    take(made.result(camera=name, captured_at=old) for name in ("table", "waiting"))
    take(made.result(camera=name) for name in ("gatherer", "blind", "files"))
    take([made.result((1,), camera="gatherer", captured_at=old)])
    shown = re.findall(
        r'id="camera-(\w+)".*?"verdict">.*?clip">(.*?)<', visitor.get("/").text, re.S
    )
    assert dict(shown) == {
        "blind": "Covered",
        "gatherer": "Pass",
        "table": "No verdicts",
        "waiting": "Idle",
        "files": "Pass",
    }


def test_every_page_says_when_a_triggered_frame_gets_no_verdict(
    visitor, take, cameras, monkeypatch
):
    cameras.add("gate", "books", trigger="signal", frames=0)
    visitor.get("/pulse")
    cameras.add("gate", "books", trigger="signal", frames=1)
    assert "No new incidents" in visitor.get("/trends").text
    monkeypatch.setattr(tiles, "FRESH_MS", -1)
    text = words(visitor.get("/trends"))
    assert "No verdicts for gate." in text
    assert "No new incidents" not in text
    take([made.result(camera="gate")])
    assert "No new incidents" in visitor.get("/trends").text


def test_a_sender_that_names_every_frame_anew_cannot_swell_the_trends(visitor, take):
    take(made.result(camera=str(number)) for number in range(MOST_TALLIED + 50))
    assert f"Frames inspected {MOST_TALLIED + 50}" in words(visitor.get("/trends"))
    assert "Frames inspected 50 " in words(visitor.get("/trends?camera=(others)"))


def test_only_a_saved_station_can_be_switched_to(visitor, cameras):
    assert visitor.submit("/stations/switch", camera="table", station="rods").status_code == 303
    assert visitor.submit("/stations/switch", camera="table", station="../x").status_code == 400
    assert cameras.by_name["table"].station == "rods"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/incidents/7", 404),
        (f"/incidents/{2**70}", 400),
        ("/incidents?since=yesterday", 400),
        ("/incidents?until=9999-12-32", 400),
        ("/incidents?before=1", 400),
        (f"/incidents?tag={'x' * 1001}", 400),
        ("/incidents.csv?review=all", 400),
        ("/trends?period=<b>", 400),
        ("/picture?camera=nobody", 404),
        ("/static/%2e%2e/history/schema.sql", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_page_that_says_so(visitor, path, status):
    page = visitor.get(path)
    assert page.status_code == status
    assert 'role="alert"' in page.text
    assert "<b>" not in page.text
