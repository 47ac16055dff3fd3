"""Runs the whole stack for long, through faults. It fails if anything is lost, or grows."""

import argparse
import json
import sqlite3
import sys
import tempfile
import time
from bisect import bisect
from collections import Counter
from contextlib import closing
from pathlib import Path

from linewatch.console.history.database import FILE_NAME
from linewatch.transport.kafka import broker, topics
from tests.stack.chaos import SETTINGS, Chaos
from tests.stack.flatness import Gauges, Trend, repeating
from tests.stack.line import Line
from tests.stack.local.processes import http_get, until

# Each phase's end, as a share of the run, and whom it may kill. So our services meet every outage
# within one long life, and the servers have a long life too.
PHASES = ((0.25, "ours"), (0.6, "servers"), (1, "nobody"))
SERVERS = {"kafka", "minio", "triton"}
# Their heaps grow lazily towards limits of their own, and hold none of our code.
UNJUDGED = {"kafka", "minio"}
PAGES = "", "pulse", "incidents", "incidents/1", "incidents/1/thumbnail", "trends", "stations"
FAULT_EVERY_S = 40


def suits(fault, victims):
    if not fault.startswith("kill "):
        return victims == "nobody" or (victims == "servers" and fault == "freeze")
    return victims == ("servers" if fault.split()[1] in SERVERS else "ours")


def break_things(chaos, duration_s, rate):
    """The faults that were made, by name."""
    began, made = time.monotonic(), Counter()
    frames = round(rate * min(FAULT_EVERY_S, duration_s / 12))
    for end, victims in PHASES:
        for name, fault in chaos.rounds(lambda name, victims=victims: suits(name, victims)):
            if time.monotonic() - began > end * duration_s:
                break
            chaos.run(frames, [fault], pause_s=1 / rate)
            made[name] += 1
    return made


def lag(line, chaos):
    """Each second, the frames that are acknowledged and have no result yet."""
    judged = {}
    for message in line.messages(topics.RESULTS):
        judged.setdefault(broker.headers_of(message)["frame-id"], message.timestamp / 1000)
    ins, outs = sorted(chaos.acknowledged_at.values()), sorted(judged.values())
    seconds = range(int(ins[0]), int(ins[-1]))
    return [(at, max(bisect(ins, at) - bisect(outs, at), 0)) for at in seconds]


def console_faults(line, frames):
    def stored():
        with closing(sqlite3.connect(line.folder / "console-state/console" / FILE_NAME)) as db:
            counts = "SELECT (SELECT count(*) FROM results), (SELECT count(*) FROM outbox)"
            return db.execute(counts).fetchone()

    try:
        until(lambda: stored() == (frames, 0), "the console", 120)
    except TimeoutError:
        return [f"the console has (results, unsent events) {stored()}, of {frames} frames"]
    return [f"the console does not serve /{path}" for path in PAGES if not visit(line, path)]


def visit(line, path):
    return http_get(f"http://{line.address('console-pages')}/{path}")


def soak(line, options):
    """Each broken promise, in words."""
    line.up()
    line.service("console").start().wait()
    chaos, duration_s = Chaos(line, options.seed, whole_frames=True), options.minutes * 60
    gauges = Gauges([*line.services.values(), line.follower, line.triton, line.kafka, line.minio])
    with (
        repeating(gauges.read, min(duration_s / 60, 5)),
        repeating(lambda: [visit(line, path) for path in PAGES], 10),
    ):
        made = break_things(chaos, duration_s, options.rate)
    broken = chaos.audit() + console_faults(line, len(chaos.acknowledged))

    series = [*gauges.series(), ("lag", "frames", lag(line, chaos))]
    (line.folder / "series.json").write_text(json.dumps(series))
    trends = [Trend.of(*each) for each in series]
    print("| | unbroken, minutes | middle third | last third | |", "| --- " * 5 + "|", sep="\n")
    for subject, unit, span_s, middle, last in trends:
        print(f"| {subject} | {span_s / 60:.1f} | {middle:.0f} | {last:.0f} | {unit} |")
    print(f"The longest lag: {max(value for _, value in series[-1][2])} frames.")
    print(f"{chaos.tally()}, {chaos.duplicates} repeated results. Faults: {dict(made)}")
    faults = (each.fault(duration_s / 4) for each in trends if each.subject not in UNJUDGED)
    return [*broken, *filter(None, faults)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=2, help="frames a second")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    line = Line(Path(tempfile.mkdtemp(prefix="linewatch-soak-")), overrides=SETTINGS)
    try:
        broken = soak(line, options)
    finally:
        line.down()
        print(f"Logs and readings: {line.folder}")
    print(*broken, f"{len(broken)} broken promises.", sep="\n")
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
