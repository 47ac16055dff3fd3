"""How fast the console's pages answer with a full history, and how soon an alarm is on screen."""

import argparse
import json
import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np

from linewatch.console.history.database import Database
from linewatch.console.history.keeping import History
from linewatch.console.history.retention import Retention
from linewatch.console.history.tallies import PERIODS
from linewatch.transport.kafka import following, topics
from tests.console import made
from tests.console.browser import PATIENCE_MS, chromium
from tests.stack import samples
from tests.stack.line import Line, frame

CAMERAS, DAYS, BATCH, FAILING = 16, 30, 2000, 0.05
PATHS = (
    "/",
    "/pulse",
    "/incidents",
    "/incidents?camera=camera-3&kind=oversize&tag=shift=2&review=new",
    "/incidents?kind=missing&tag=station=hulls",  # each is common, and together they match nothing
    "/incidents?until={old}",
    "/incidents/1",
    "/stations",
    *(f"/trends?period={period}" for period in PERIODS),
)
# The time of the first screen frame that has each new banner.
WATCH = """window.shown = [];
let last = document.querySelector(".raised")?.id;
new MutationObserver(() => {
  const id = document.querySelector(".raised")?.id;
  if (id !== last) requestAnimationFrame(() => shown.push(Date.now()));
  last = id;
}).observe(document.getElementById("alarm"), { childList: true });"""


def fill(folder, count):
    """Made-up results, through the console's own way in. Each failed one is an incident."""
    history, chance, now = (
        History(Database(folder), Retention()),
        random.Random(1),
        datetime.now(UTC),
    )
    hulls = {"lengths": (28, 30, 33), "station": "hulls"}
    books = {"lengths": (), "station": "books"}
    faults = made.result((100,), **hulls), made.result(alarms=[("missing", 7)], **books)
    shapes = [
        [json.loads(made.result(**s)), json.loads(f)]
        for s, f in zip((hulls, books), faults, strict=True)
    ]

    def result(number):
        shape = shapes[number % CAMERAS % 4 == 0][chance.random() < FAILING]
        return json.dumps(
            shape
            | {
                "id": f"{number:032x}",
                "camera": f"camera-{number % CAMERAS}",
                "captured_at": (now - timedelta(DAYS * (1 - number / count))).isoformat(),
                "tags": {"shift": str(number % 3), "station": shape["station"]},
                "alarms": [alarm | {"id": f"{number:032x}"} for alarm in shape["alarms"]],
            }
        ).encode()

    began = time.perf_counter()
    for first in range(0, count, BATCH):
        history.take(map(result, range(first, min(first + BATCH, count))))
        while history.publish(lambda *_: None):
            pass
    rate, size_mb = (
        count / (time.perf_counter() - began),
        history.database.file.stat().st_size / 1e6,
    )
    with history.database.reading() as db:
        stored = [
            db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("results", "incidents")
        ]
    history.database.close()
    print(
        f"{stored[0]:,} results and {stored[1]:,} incidents: {size_mb:.0f} MB, {rate:,.0f} a second"
    )


def time_pages(url):
    old = (datetime.now(UTC) - timedelta(DAYS - 1)).date()
    print("Median and worst of 20, in ms (goal: 200):")
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        for path in (each.format(old=old) for each in PATHS):
            answers = [client.get(path).raise_for_status() for _ in range(20)]
            times = [answer.elapsed.total_seconds() * 1000 for answer in answers]
            print(f"  {np.median(times):5.0f} {max(times):5.0f}  {path}")


def time_alarms(line, url, count):
    client, image = line.client(), samples.DEMO[1].read_bytes()
    client.inspect(frame(image=samples.DEMO[0].read_bytes()))  # loads the models
    with (
        chromium() as browser,
        following.reader(line.settings, topics.ALARMS, from_start=False) as reader,
    ):
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        page.evaluate(f"() => {{ {WATCH} }}")
        sent = {}
        for number in range(count):
            page.wait_for_timeout(random.uniform(700, 1700))
            began_ms = time.time() * 1000
            sent[client.submit(frame(image=image)).frame_id] = began_ms
            page.wait_for_function(f"() => shown.length > {number}", polling=200)
        shown = np.array(page.evaluate("shown"))
        alarms = list(following.to_the_end(reader))[::-1]
    published = {following.json_object(each)["subject"]: each.timestamp for each in alarms}
    print(f"To the banner in Chromium, median and worst of {count}, in ms (goal: 500):")
    starts = {
        "the alarm's publication": [published[i] for i in sent],
        "the frame's submission": [*sent.values()],
    }
    for name, began_ms in starts.items():
        print(f"  {np.median(shown - began_ms):5.0f} {max(shown - began_ms):5.0f}  from {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--alarms", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        line = Line(Path(folder))
        fill(line.folder / "console-state" / "console", options.results)
        try:
            line.up()
            console = line.service("console").start().wait()
            url = f"http://{line.address('console-pages')}"
            time_pages(url)
            time_alarms(line, url, options.alarms)
            print(f"Memory: {console.running().memory_info().rss / 1e6:.0f} MB")
        finally:
            line.down(grace_s=0)


if __name__ == "__main__":
    main()
