"""Every route of the console, with empty, huge and malformed input, on a server of our own."""

import json
import re
import socket
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import psutil
import pytest

from linewatch.console import lessons, server
from linewatch.console.access import MAX_PASSWORD_CHARACTERS, MIN_PASSWORD_CHARACTERS, Access
from linewatch.console.embedded import EmbeddedConsole
from linewatch.console.messages import MAX_TOLD_APART
from linewatch.console.pages import app as pages
from linewatch.console.pages import live, pictures
from linewatch.console.pages.filters import MAX_TEXT_CHARACTERS
from linewatch.errors import LinewatchError
from tests.console import made
from tests.console.conftest import Visitor
from tests.limits.capped import capped
from tests.limits.hostile import every_change
from tests.stack.local.processes import until

VALUES = ["", "0", "-1", "nan", "9" * 30, "9" * 5000, "%00", "%ff%ed%a0%80", "%0d%0a<x>", "..%2f.."]
VALUES += ["0001-01-01T00:00%2B23:59", "9999-12-31", "99999999999999999_0"]
GOOD = {"number": "1", "camera": "gatherer", "station": "books", "name": "title", "signatures": "9"}
GOOD |= {"review": "false", "through": "1"}
FORM = {"content-type": "application/x-www-form-urlencoded"}


@contextmanager
def console_in(folder, password=""):
    cameras = made.Cameras(table="hulls", gatherer="books")
    with (
        EmbeddedConsole(folder, Access(port=0, password=password), cameras) as running,
        Visitor(base_url=running.url, trust_env=False, timeout=300) as visitor,
    ):
        running.console.history.take([made.result([50], camera="table")])
        yield running.console, visitor


def routes(console):
    """Each one's method and path, and the names of its query's or form's fields."""
    schema = pages.make_app(console, "").openapi()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            names = [p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"]
            for body in operation.get("requestBody", {}).get("content", {}).values():
                form = schema["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
                names += form["properties"]
            yield method.upper(), path, names
    yield "GET", "/static/{name}", []


def raw(visitor, data):
    """The status, or None if the server hangs up first."""
    with socket.create_connection((visitor.base_url.host, visitor.base_url.port), 300) as link:
        try:
            link.sendall(data)
            return int(link.recv(12)[9:] or 0) or None
        except ConnectionError:
            return None


@capped
def test_every_route_answers_empty_huge_and_malformed_input(tmp_path):
    live._PULSE_S = 0
    with console_in(tmp_path) as (console, visitor):
        token = re.search(r'name="token" value="([^"]+)"', visitor.get("/stations").text)[1]
        cookie = {"cookie": "; ".join(map("=".join, visitor.cookies.items()))}  # outlasts /logout
        found, before = list(routes(console)), psutil.Process().memory_info().rss
        assert len(found) > 20

        def ask(method, path, names, changes, **options):
            lesson = console.lessons.begin("gatherer", "books", "other", 9)
            values = GOOD | {"lesson_id": lesson.id} | changes
            url = re.sub(r"{(\w+)}", lambda name: values[name[1]], path)
            fields = "&".join(f"{name}={values[name]}" for name in names if name in values)
            if method == "GET":
                url += f"?{fields}"
            else:
                options.setdefault("content", f"token={token}&{fields}")
            headers = cookie | FORM | options.pop("headers", {})
            answer = visitor.request(method, url, headers=headers, **options)
            assert answer.status_code < 500, (method, url[:200], changes, headers, options)
            assert "<x>" not in answer.text
            return answer.status_code

        for route in found:
            method, path, names = route
            assert ask(*route, {}) != 403
            ask(method, path, [], {})
            ask("DELETE", path, [], {})
            for name in (*names, *re.findall(r"{(\w+)}", path)):
                for value in VALUES:
                    ask(*route, {name: value})
            odd = ("referer", "origin", "range", "if-modified-since", "authorization", "accept")
            ask(*route, {}, headers=dict.fromkeys(odd, b"http://[\xff, bytes=9-1"))
            ask(
                *route,
                {},
                headers={"cookie": cookie["cookie"][:-9].encode() + b"\xff;=; linewatch-zone=../a"},
            )
            if method == "POST":
                assert ask(*route, {}, content=b"a" * (pages.MAX_FORM_BYTES + 1)) == 413
                assert ask(*route, {}, content=iter([b"a" * 9000] * 2)) == 413
                part = '--a\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'
                fields = {"token": token} | dict.fromkeys(names, "\\ud800") | {"signatures": "9"}
                parts = "".join(part.format(name, "", text) for name, text in fields.items())
                for kind, body in (
                    ("application/json", "[" * 9000),
                    (FORM["content-type"], b"\xff&" * 4000),
                    ("multipart/form-data", "--a"),
                    ("multipart/form-data; boundary=a", "--a\r\n\xff"),
                    ("multipart/form-data; boundary=a", part.format("a", '; filename="a"', "a")),
                    ("multipart/form-data; boundary=a; charset=unicode_escape", f"{parts}--a--"),
                    ("multipart/form-data; boundary=a; charset=idna", f"{parts}--a--"),
                ):
                    ask(*route, {}, content=body, headers={"content-type": kind})
        assert visitor.get("/").status_code == 200
        assert psutil.Process().memory_info().rss - before < 100 * 2**20


@capped
def test_any_result_or_alarm_is_skipped_or_shown_on_every_page(tmp_path):
    result = made.result([50], alarms=[("missing", 3)], trigger="rate", tags={"a": "b"})
    result = json.loads(result) | {"book": {"signatures": [1, 2]}}
    event = json.loads(made.camera_event(made.NOW))
    times = ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "1969-01-01T00:00:00Z"]
    values = [None, -1, 0, 1e-320, 1e308, 2**63, 10**400, float("nan"), "", "\0<b>", *times]
    with console_in(tmp_path) as (console, visitor):
        visitor.cookies["linewatch-zone"] = "Pacific/Kiritimati"
        results, alarms = [], []
        for number, (_, keys) in enumerate(every_change(result, values)):
            text = json.dumps(keys).replace(result["id"], f"{number:032}")
            text = text.replace('"local"', f'"camera {number // 4}"')
            results.append(text.replace(result["alarms"][0]["id"], str(number)).encode())
        for number, (_, data) in enumerate(every_change(event["data"], values)):
            alarms.append(json.dumps({"data": data}).replace(event["id"], f"a{number}").encode())
        assert len(console.history.take(results, alarms)) > 100
        console.history.close_all()
        with console.history.database.reading() as db:
            numbers = [row[0] for row in db.execute("SELECT number FROM incidents")]
        for number in numbers:
            console.history.review(number, "false", "") if number % 10 == 0 else None
            assert visitor.get(f"/incidents/{number}").status_code == 200, number
        for method, path, _ in routes(console):
            if method == "GET" and "{" not in path:
                assert visitor.get(path).status_code < 500, path
        for line in made.events(console.history):
            assert datetime.fromisoformat(line["time"]).tzinfo == UTC


def test_an_alarm_from_a_camera_without_a_clock_is_heard(tmp_path):
    with console_in(tmp_path) as (console, visitor):
        console.history.take([made.result([77], captured_at=datetime(1, 1, 1, tzinfo=UTC))])
        assert "Long hull at 77" in visitor.get("/incidents.csv").text


@capped
def test_a_request_past_a_limit_is_refused_and_the_next_is_answered(tmp_path):
    server.MAX_CONNECTIONS = 20
    with console_in(tmp_path) as (_, visitor):
        head = b"GET / HTTP/1.1\r\nHost: localhost\r\nA: "
        assert raw(visitor, head + b"a" * (server.MAX_HEAD_BYTES - 100) + b"\r\n\r\n") == 200
        assert raw(visitor, head + b"a" * server.MAX_HEAD_BYTES) == 400
        assert raw(visitor, head + b"a" * 50 * 2**20) in {400, None}
        assert raw(visitor, b"\x16\x03\x01\0\r\n\r\n") == 400
        assert raw(visitor, head + b"a\r\nContent-Length: 99999999999\r\n\r\n") == 413
        assert visitor.get(f"/incidents?tag={'a' * MAX_TEXT_CHARACTERS}").status_code == 200
        assert visitor.get(f"/incidents?tag=a{'a' * MAX_TEXT_CHARACTERS}").status_code == 400
        with ExitStack() as links:
            for _ in range(server.MAX_CONNECTIONS):
                address = visitor.base_url.host, visitor.base_url.port
                links.enter_context(socket.create_connection(address))
            assert raw(visitor, head + b"a\r\n\r\n") == 503
        until(lambda: raw(visitor, head + b"a\r\n\r\n") == 200, "the connections to close")


@capped
def test_a_picture_that_never_comes_is_given_up(tmp_path):
    pictures.MAX_WAIT_S = 0.1
    with console_in(tmp_path) as (console, visitor):
        console.line.file = lambda *_: time.sleep(3600)
        assert visitor.get("/incidents/1/original").status_code == 404


def test_a_password_and_lessons_have_their_limits(tmp_path):
    for least, step in ((MIN_PASSWORD_CHARACTERS, -1), (MAX_PASSWORD_CHARACTERS, 1)):
        Access(password="x" * least)
        with pytest.raises(LinewatchError, match="8 to 200"):
            Access(password="x" * (least + step))
    with console_in(tmp_path) as (console, _):
        for number in range(lessons.MAX_LESSONS):
            console.lessons.begin(str(number), "books", "title", 9)
        with pytest.raises(LinewatchError, match="Discard one first"):
            console.lessons.begin("another", "books", "title", 9)


def test_hulls_past_those_told_apart_open_no_further_incident(tmp_path):
    frames = made.view([range(0, 100 * count, 100) for count in range(1, MAX_TOLD_APART + 4)])
    with console_in(tmp_path) as (console, visitor):
        console.history.take(frames)
        assert len(visitor.get("/incidents.csv").text.splitlines()) == 2 + MAX_TOLD_APART
