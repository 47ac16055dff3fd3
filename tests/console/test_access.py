"""Who may see the pages, and whose forms count."""

import ssl

import httpx
import pytest

from linewatch.console.access import Access
from linewatch.console.embedded import EmbeddedConsole
from linewatch.console.pages import downloads, incidents, live, pictures, stations, trends
from linewatch.console.pages.login import WRONG_PASSWORDS_A_MINUTE
from linewatch.errors import LinewatchError
from tests.console import made
from tests.stack.certificates import Authority

PASSWORD = "correct horse"
with_login = pytest.mark.parametrize("password", [PASSWORD])
ROUTES = [
    (*route.methods, route.path.format(number=1, lesson_id="a"))
    for module in (downloads, incidents, live, pictures, stations, trends)
    for route in module.router.routes
]


def log_in(visitor, password=PASSWORD, **fields):
    return visitor.submit("/login", "/login", password=password, **fields)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "console.example"])
def test_beyond_loopback_it_needs_a_password(host):
    with pytest.raises(LinewatchError, match="LINEWATCH_CONSOLE_PASSWORD"):
        Access(host)
    with pytest.raises(LinewatchError, match="8 to 200"):
        Access(host, password="short")


@with_login
def test_nothing_shows_or_changes_before_the_login(visitor, take):
    take([made.result((1,), camera="secret-line")])
    for method, path in ROUTES:
        answer = visitor.request(method, path)
        assert answer.headers["location"].startswith("/login"), path
    wrong = log_in(visitor, "wrong")
    assert wrong.status_code == 401
    assert "secret-line" not in wrong.text + visitor.get("/login").text

    assert log_in(visitor, name="early shift", to="/trends").headers["location"] == "/trends"
    visitor.submit("/incidents/1/review", review="acknowledged")
    assert "by early shift" in visitor.get("/incidents/1").text
    visitor.submit("/logout")
    assert visitor.get("/").status_code == 303


@with_login
@pytest.mark.parametrize("to", ["//example.invalid", "/\\example.invalid", "/\t/example.invalid"])
def test_the_login_leads_only_to_our_pages(visitor, to):
    assert log_in(visitor, to=to).headers["location"] == "/"


@with_login
def test_guessing_is_slowed_by_form_and_by_header_alike(visitor):
    assert visitor.get("/incidents.csv", auth=("", PASSWORD)).status_code == 200
    for _ in range(WRONG_PASSWORDS_A_MINUTE // 2):
        assert visitor.get("/", auth=("", "guess")).status_code == 401
        assert log_in(visitor, "guess").status_code == 401
    assert log_in(visitor).status_code == 429


def test_a_login_outlives_a_restart_but_not_a_new_password(tmp_path, visitor):
    folder, answers = tmp_path / "other", []
    for password in (PASSWORD, PASSWORD, "another password"):
        with EmbeddedConsole(folder, Access(port=0, password=password)) as console:
            visitor.base_url = console.url
            if not answers:
                log_in(visitor)
            answers.append(visitor.get("/").status_code)
    assert answers == [200, 200, 303]


def test_a_form_needs_our_token_and_our_origin(visitor, take):
    take([made.result((1,))])
    for path in [path for method, path in ROUTES if method == "POST"] + ["/login", "/logout"]:
        assert visitor.post(path).status_code == 403
        assert visitor.submit(path, token="gessèd").status_code == 403
    for header in ({"origin": "http://127.0.0.1:1"}, {"sec-fetch-site": "same-site"}):
        visitor.headers = header
        assert visitor.submit("/incidents/1/review", review="false").status_code == 403
    assert '"new"' in visitor.get("/incidents.csv").text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8080", 200),
        ("[::1]:8080", 200),
        ("rebound.invalid", 421),
        ("127.0.0.1.rebound.invalid", 421),
        ("[", 421),
    ],
)
def test_with_no_login_it_answers_only_to_loopback_names(visitor, host, status):
    assert visitor.get("/", headers={"host": host}).status_code == status


def test_a_large_form_is_refused(visitor):
    assert visitor.submit("/teaching", name="x" * 20_000).status_code == 413


def test_over_https_the_cookie_is_kept_from_plain_connections(tmp_path):
    authority = Authority(tmp_path / "tls")
    with EmbeddedConsole(tmp_path, Access("127.0.0.1", 0, PASSWORD, *authority.server)) as console:
        trusting = ssl.create_default_context(cafile=authority.ca)
        page = httpx.get(f"{console.url}/login", verify=trusting, trust_env=False)
    assert {"secure", "httponly", "samesite=lax"} <= set(page.headers["set-cookie"].split("; "))


def test_a_port_in_use_is_named(running, tmp_path):
    with pytest.raises(LinewatchError, match="--console-listen"):
        EmbeddedConsole(tmp_path / "second", Access(port=int(running.url.rpartition(":")[2])))
