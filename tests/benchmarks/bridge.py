"""From a PLC's trigger to its verdict, for books at 20,000 an hour. Run it on a quiet machine."""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from linewatch import demo_frames
from tests.benchmarks.services import paced
from tests.bridge import plc
from tests.stack.line import Line
from tests.stack.local.stack import start

WARM_UP, BOOKS_A_SECOND = 10, 20_000 / 3600


def measure(line, count):
    books = [cv2.imread(str(path)) for path in demo_frames("books")]
    belt = plc.video(line.folder / "belt.avi", [books[n % 3] for n in range(count + WARM_UP)])
    camera = {"name": "cam", "source": belt, "station": "books", "trigger": "signal"}
    (file := line.folder / "cameras.yaml").write_text(json.dumps({"cameras": [camera]}))
    line.start_servers()
    capture = line.service("capture", cameras_file=file, state_dir=line.folder / "state")
    broker = plc.mosquitto(line.folder)
    bridge = plc.bridge(line, "capture", broker, [{"camera": "cam", "deadline_ms": 60_000}])
    start(capture, *map(line.service, ("preprocess", "detect", "quality")), bridge)
    sent_s, heard_s = {}, {}
    with plc.MqttPlc(broker.ports[0]) as mqtt:
        mqtt.heartbeat(ready=True)
        mqtt.on_verdict = lambda verdict: heard_s.update({verdict["part"]: time.perf_counter()})
        for number in range(WARM_UP):
            mqtt.send(str(count + number))
            mqtt.verdicts(number + 1)
        for number in paced(range(count), BOOKS_A_SECOND):
            sent_s[number] = time.perf_counter()
            mqtt.send(str(number))
        reasons = Counter(reason for *_, reason in mqtt.verdicts(WARM_UP + count)[WARM_UP:])
    delays_ms = [1000 * (heard_s[number] - at_s) for number, at_s in sent_s.items()]
    median, p99, worst = np.percentile(delays_ms, [50, 99, 100])
    print(f"Trigger to verdict by MQTT, ms: median {median:.0f}, p99 {p99:.0f}, worst {worst:.0f}")
    print(f"Of {count} rendered books, two in three faulty: {dict(reasons)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, default=300)
    with tempfile.TemporaryDirectory() as folder:
        line = Line(Path(folder), overrides={"partitions": 2})
        try:
            measure(line, parser.parse_args().books)
        finally:
            line.down(grace_s=0)


if __name__ == "__main__":
    main()
