"""An operator, in Chromium."""

import csv
import re
import sys
from dataclasses import replace
from datetime import timedelta

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from linewatch import Inspector, demo_frames
from linewatch.console.access import Access
from linewatch.console.embedded import EmbeddedConsole
from linewatch.published import result_json
from linewatch.records import Frame
from linewatch_lab.books import scene
from linewatch_lab.books.gathering import gather, random_design
from linewatch_lab.render.chance import Chance
from tests.console import made
from tests.console.browser import PATIENCE_MS, chromium
from tests.stack.local.processes import Process, http_get, until
from tests.stack.local.stack import free_port


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """No test may raise a script error or a dialog."""
    page, faults = browser.new_page(timezone_id="Asia/Tokyo"), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    page.context.close()
    assert not faults


def press(page, name):
    """Tab to a link or button, and press Enter."""
    for _ in range(40):
        page.keyboard.press("Tab")
        if name in page.evaluate("document.activeElement.closest('a, button')?.innerText ?? ''"):
            page.keyboard.press("Enter")
            return
    pytest.fail(f"The keyboard does not reach {name}.")


def test_from_a_cameras_alarm_to_its_acknowledgement_and_over_a_restart(page, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "linewatch", "inspect", f"watch:{inbox}", "--station", "hulls"]
    command += ["--out", tmp_path / "out", "--overwrite", "--camera", "table"]
    command += ["--console", "--console-listen", f"127.0.0.1:{port}"]
    password = {"LINEWATCH_CONSOLE_PASSWORD": "correct horse"}
    inspect = Process("inspect", tmp_path, command, lambda: http_get(url), [port], password)
    try:
        inspect.start().wait()
        page.goto(url)
        page.get_by_label("Your name").fill("early shift")
        page.get_by_label("Password").fill("correct horse")
        page.keyboard.press("Enter")
        expect(page.locator("#alarm")).to_contain_text("No new incidents")

        (inbox / "long.jpg").write_bytes(demo_frames("hulls")[1].read_bytes())
        expect(page.locator("#alarm")).to_contain_text(re.compile(r"Oversize: \d+ px\s+table"))
        expect(page).to_have_title(re.compile(r"^\(1\)"))
        expect(page.locator("#cameras")).to_contain_text("1 new")
        press(page, "Oversize")
        expect(page.locator("#facts")).to_contain_text("long.jpg")
        page.wait_for_selector(".stage.ready")
        press(page, "Acknowledge")
        expect(page.locator("#alarm")).to_contain_text("No new incidents")

        inspect.kill()
        expect(page.locator("#stale")).to_be_visible()
        expect(page.get_by_text("No new incidents")).to_be_hidden()
        inspect.start().wait()
        expect(page.locator("#stale")).to_be_hidden()
        page.reload()
        expect(page.locator("#facts")).to_contain_text("by early shift")
        page.wait_for_selector(".stage.ready")
        until(lambda: '"closed"' in (tmp_path / "out/incidents.jsonl").read_text(), "the events")
    finally:
        inspect.stop()


def test_evidence_zooms_to_the_single_pixel(page, running, take):
    image = np.zeros((400, 600), np.uint8)
    image[50, 100] = 255  # under the middle of the hull's box
    png = cv2.imencode(".png", image)[1].tobytes()
    take([made.result((100.5,))], pictures=lambda: {"image": png})
    page.goto(f"{running.url}/incidents/1")
    stage = page.locator(".stage.ready")
    stage.wait_for()
    page.get_by_role("button", name="Show").click()
    for _ in range(6):
        stage.press("+")
    expect(page.locator("output")).to_have_text(re.compile("^4800% at"))
    page.get_by_role("button", name="Alarms").click()
    shot = cv2.imdecode(np.frombuffer(stage.screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (shot[20:-20, 20:-20] == 255).sum() == pytest.approx(48 * 48, rel=0.05)

    page.get_by_role("button", name="Mark as false").click()
    expect(page.locator("h1")).to_contain_text("False alarm")


@pytest.mark.parametrize(
    "name", ["<script>alert(1)</script>", "=1+1", '"><img src=x onerror=alert(1)>']
)
def test_a_name_stays_text_on_every_page_and_in_the_csv(page, running, take, cameras, name):
    cameras.add(name, name)
    page.goto(running.url)
    take(
        [
            made.result(
                (1,),
                alarms=[("missing", 1)],
                camera=name,
                source=name,
                station=name,
                tags={name: name},
            )
        ]
    )
    expect(page.locator("#alarm strong")).to_have_text(name)
    page.locator(".camera", has_text=name).click()
    expect(page.locator(".incident .where b")).to_have_text(name)
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert row["camera"] == ("'=1+1" if name == "=1+1" else name)
    for path in ("/incidents/1", "/trends", "/stations"):
        page.goto(running.url + path)
        expect(page.locator("main")).to_contain_text(name)
        assert not page.locator("body script, img[src=x]").count()


def test_updates_keep_the_focus_and_what_is_typed(page, running, take):
    take([made.result((1,), captured_at=made.NOW - timedelta(seconds=5))])
    page.goto(f"{running.url}/incidents")
    page.get_by_label("Tag").fill("batch")
    page.locator("#incident-1 a").focus()
    take([made.result((1,), captured_at=made.NOW)])
    in_tokyo = f"{made.NOW + timedelta(hours=9):%H:%M}"
    expect(page.locator(".incident").first).to_have_id("incident-2")
    expect(page.locator("#incident-2")).to_contain_text(in_tokyo)
    expect(page.locator("#incident-1 a")).to_be_focused()
    expect(page.get_by_label("Tag")).to_have_value("batch")


def test_no_page_is_wider_than_a_phone(page, running, take, cameras):
    cameras.add(long := "W" * 200, long[:100])
    take(
        [
            made.result(
                (1,), alarms=[("missing", 1)], camera=long, source=long * 5, station=long[:100]
            )
        ]
        * 2
    )
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/incidents", "/incidents/1", "/trends", "/stations"):
        page.goto(running.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_title_is_taught_from_the_next_three_books(page, cameras, tmp_path):
    inspector, design = Inspector("books"), random_design(Chance(41), 16)
    chances = [Chance(seed, 42) for seed in range(4)]
    books = [
        scene.render(c, gather(c, design), condition=scene.CONDITIONS[0]).image for c in chances
    ]
    belt = np.zeros_like(books[0])
    seen = [(inspector.inspect(image), image) for image in (*books[:3], belt)]

    def teach(signatures):
        page.goto(f"{console.url}/stations")
        page.locator("form.card").get_by_label("Camera").select_option("gatherer")
        page.get_by_label("Name of the title").fill("Atlas")
        page.get_by_label("Signatures").fill(str(signatures))
        page.get_by_role("button", name="Start teaching").click()
        expect(page.locator("#lesson")).to_contain_text("Waiting for book 1 of 3")
        for inspection, image in (seen[index] for index in (3, 0, 0, 3, 1, 1, 1, 3, 2)):
            live = replace(inspection, frame=Frame("usb:0", "gatherer", trigger="rate"))
            console.add(live, result_json(live), image)

    with EmbeddedConsole(tmp_path, Access(port=0), cameras) as console:
        teach(17)
        expect(page.locator("#lesson")).to_contain_text("have 16 signatures, and you expected 17")
        assert not page.locator("#confirm").count()
        teach(16)
        page.locator("#learned").wait_for()
        assert cameras.by_name["gatherer"].station == "books"
        page.get_by_role("button", name="Confirm 16 signatures and switch").click()
        page.wait_for_url("**/stations")
    taught = Inspector(cameras.by_name["gatherer"].station)
    assert taught.inspect(books[3]).verdict == "pass"
    assert taught.inspect(demo_frames("books")[0]).verdict == "fail"
    with EmbeddedConsole(tmp_path, Access(port=0), cameras) as console:
        assert "Atlas" in console.console.line.stations()
