"""`serve console` beside real Kafka, store and capture."""

import json
import re

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from linewatch import demo_frames
from linewatch.console.false_alarms import false_alarms
from linewatch.transport.kafka import broker, following, topics
from tests.console import made
from tests.console.browser import PATIENCE_MS, chromium
from tests.stack import samples
from tests.stack.local.processes import http_get, until
from tests.stack.local.stack import start


def pages(line):
    return f"http://{line.address('console-pages')}"


def events(line):
    """Without those that were delivered twice."""
    found = map(following.json_object, line.messages(topics.INCIDENTS))
    return [event["data"] for event in {event["id"]: event for event in found}.values()]


def send(line, results):
    sender = broker.Sender(line.settings)
    sender.send(topics.RESULTS, "table", results, {})
    sender.close()


@pytest.fixture
def page():
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        yield page


def test_an_operator_sees_reviews_switches_and_teaches(empty, page):
    video = cv2.VideoWriter(
        str(empty.folder / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 64)
    )
    video.write(np.zeros((64, 64, 3), np.uint8))
    video.release()
    camera = {"name": "gatherer", "source": "a.avi", "station": "hulls", "trigger": "signal"}
    (file := empty.folder / "cameras.yaml").write_text(json.dumps({"cameras": [camera]}))
    empty.publish("books")
    services = empty.service("all", cameras_file=file, inference="")
    start(services, empty.service("console", captures=empty.address("all")))
    page.goto(pages(empty))
    expect(page.locator("#alarm")).to_contain_text("No new incidents")
    to = "--to", empty.address("all")

    empty.run("submit", samples.DEMO[1], "--station", "hulls", "--tag", "batch=7", *to)
    page.locator("#alarm").get_by_text("Oversize").click()
    expect(page.locator("#facts")).to_contain_text(samples.DEMO[1].name)
    page.wait_for_selector(".stage.ready")
    assert page.request.get(f"{page.url}/thumbnail").ok
    page.get_by_role("button", name="Mark as false").click()
    expect(page.locator("h1")).to_contain_text("False alarm")
    (marked,) = false_alarms(f"{pages(empty)}?tag=7")
    assert marked.picture == samples.DEMO[1].read_bytes()

    page.goto(f"{pages(empty)}/stations")
    page.get_by_label("Station for gatherer").select_option("books")
    page.get_by_role("button", name="Switch").click()
    expect(page.locator("#now-gatherer")).to_contain_text("runs books")
    page.locator("form.card").get_by_label("Camera").select_option("gatherer")
    page.get_by_label("Name of the title").fill("Atlas")
    page.get_by_label("Signatures").fill("20")
    page.get_by_role("button", name="Start teaching").click()
    page.wait_for_url("**/teaching/*")
    (books := empty.folder / "books").mkdir()
    for shift in range(3):
        book = np.roll(cv2.imread(str(demo_frames("books")[0])), 9 * shift, axis=1)
        cv2.imwrite(str(books / f"{shift}.jpg"), book)
    empty.run("submit", books, "--station", "books", "--camera", "gatherer", *to)
    page.get_by_role("button", name="Confirm 20 signatures and switch").click()
    expect(page.locator("#now-gatherer")).to_contain_text("runs Atlas")

    page.goto(pages(empty))
    services.kill()
    expect(page.locator("#camera-gatherer")).to_contain_text("No contact")
    expect(page.locator("#troubles")).to_contain_text("No contact with capture")


def test_a_killed_console_loses_no_incident_and_opens_none_twice(empty):
    console = empty.service("console").start().wait()
    until(lambda: "Kafka" not in http_get(pages(empty)), "the console to read")
    results = made.view([(100,)] * 300 + [()] * 10)
    send(empty, [*results[:150], b"not a result"])
    until(lambda: events(empty), "the incident to open")
    console.kill()
    send(empty, [*results[100:], made.result((1,), source="meanwhile.jpg")])
    console.start().wait()
    until(lambda: len(events(empty)) >= 4, "the incidents to close")
    assert [
        (each["source"], each["state"], each["frames"])
        for each in events(empty)
        if each["camera"] == "table"
    ] == [
        ("a.jpg", "opened", 1),
        ("a.jpg", "closed", 300),
    ]
    assert re.findall("<bdi>(.*?)<", http_get(f"{pages(empty)}/incidents")) == [
        "meanwhile.jpg",
        "a.jpg",
    ]

    # A topic that is made anew, and has grown past the offset that the console remembers.
    console.stop()
    with broker.admin(empty.settings) as admin:
        admin.delete_topics([empty.settings.topic(topics.RESULTS)])
    until(lambda: topics.ensure(empty.settings) or not missing(empty), "the topic")
    send(empty, [made.result((1,), source="afresh.jpg"), *(made.result() for _ in range(400))])
    console.start().wait()
    until(lambda: "afresh.jpg" in http_get(f"{pages(empty)}/incidents"), "the new topic's incident")


def missing(line):
    with broker.admin(line.settings) as admin:
        return topics.missing(admin, line.settings)


def test_without_kafka_the_pages_work_and_say_so(empty):
    empty.service("console", kafka=empty.address("no-broker")).start().wait()
    page = until(lambda: re.search(".*No contact with Kafka.*", http_get(pages(empty)), re.S), "it")
    assert "No new incidents" not in page[0]
