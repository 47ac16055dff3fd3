"""Breaks things while frames flow, then audits the topics. `make chaos` runs it at length."""

import argparse
import itertools
import random
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from linewatch import Inspector, demo_frames
from tests.stack import samples
from tests.stack.line import Line, frame
from tests.stack.local.processes import until
from tests.stack.local.stack import SERVICES

SETTINGS = {"session_timeout_s": 4.0, "partitions": 4, "inference_timeout_s": 20.0}


class Chaos:
    def __init__(self, line, seed, *, whole_frames=False):
        self.line, self._chance = line, random.Random(seed)
        self._cases = self._make_cases(whole_frames)
        self._client = line.client()
        self._replicas = itertools.count(2)
        self.acknowledged, self.acknowledged_at = {}, {}

    def _make_cases(self, whole_frames):
        """Frames, each with what `inspect` makes of it."""
        filtered = {"steps": [{"step": "mean"}], "min_sharpness": 0}
        strict = samples.station_file(
            self.line.folder, "strict", preprocess=filtered, measure=samples.ALWAYS_FAILS
        )
        place = partial(self._chance.randrange, 100, 500)
        images = [samples.black(), *(samples.crop(n % 3, place(), place()) for n in range(9))]
        books = [path.read_bytes() for path in demo_frames("books")]
        heaps = [path.read_bytes() for path in samples.DEMO] * whole_frames
        cases = []
        for source, own in (("hulls", images + heaps), (strict, images), ("books", books * 2)):
            name, inspector = self.line.publish(source).settings.name, Inspector(source)
            cases += [(name, image, inspector.inspect(image)) for image in own]
        return cases

    def faults(self):
        line = self.line
        ours = [each for name, each in line.services.items() if name in {*SERVICES, "console"}]
        victims = [*ours, line.triton, line.minio, line.kafka]
        return {f"kill {each.name}": partial(self._kill, each) for each in victims} | {
            "kill detect with frames in hand": self.kill_loaded_detect,
            "freeze": lambda: self._freeze(self._chance.choice(victims)),
            "add and remove a replica": self._scale,
            "fill the store": self._fill,
        }

    def run(self, frames, faults, pause_s=0.03):
        """`faults` are functions. Each gets an equal share of the frames."""
        plan = [self._chance.choice(self._cases) for _ in range(frames)]
        self._share = frames // len(faults)
        self._allowed, self._over = threading.Semaphore(0), threading.Event()
        self._sent = len(self.acknowledged)
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(self._send, plan, pause_s)
            try:
                for fault in faults:
                    target = len(self.acknowledged) + self._share // 4
                    self._allowed.release(self._share)
                    until(lambda n=target: sending.done() or len(self.acknowledged) >= n, "frames")
                    fault()
                    self._sent += self._share
                    until(lambda: sending.done() or len(self.acknowledged) >= self._sent, "frames")
                self._allowed.release(frames)
                sending.result()
            finally:
                self._over.set()
                self._allowed.release()

    def _send(self, plan, pause_s):
        for number, (station, image, expected) in enumerate(plan):
            self._allowed.acquire()
            if self._over.is_set():
                return
            self._submit(frame(station, image, camera=f"camera {number % 3}"), expected)
            time.sleep(pause_s)

    def _submit(self, submission, expected):
        frame_id = self._client.submit(submission).frame_id
        self.acknowledged[frame_id], self.acknowledged_at[frame_id] = expected, time.time()

    def _kill(self, process):
        process.kill()
        time.sleep(self._chance.uniform(0, 2))
        process.start().wait()

    def kill_loaded_detect(self):
        line, triton = self.line, self.line.triton.running()
        triton.suspend()
        for station, image, expected in self._cases[1:9]:
            self._submit(frame(station, image), expected)
            self._sent += 1
        until(lambda: not line.waiting()["preprocess"], "the frames to reach detect")
        time.sleep(2)
        line.services["detect"].kill()
        triton.resume()
        line.services["detect"].start().wait()

    def _freeze(self, victim):
        print(f"  freezing {victim.name}", flush=True)
        process = victim.running()
        process.suspend()
        time.sleep(SETTINGS["session_timeout_s"] + self._chance.uniform(1, 3))
        process.resume()

    def _scale(self):
        stage = self._chance.choice(SERVICES[1:])
        replica = self.line.service(stage, f"{stage}-{next(self._replicas)}").start().wait()
        time.sleep(self._chance.uniform(0.5, 2))
        replica.stop()

    def _fill(self):
        refusals = partial(
            self.line.metric, "capture", "linewatch_refusals_total", code="RESOURCE_EXHAUSTED"
        )
        before = refusals()
        self.line.set_quota(1)
        until(
            lambda: refusals() > before or len(self.acknowledged) >= self._sent + self._share,
            "a refusal",
        )
        time.sleep(2)
        self.line.set_quota(0)

    def audit(self):
        """Each broken promise, in words."""
        self.line.settle(900)
        results, alarms = defaultdict(list), defaultdict(set)
        while len(published := self.line.results()) > sum(map(len, results.values())):
            results.clear()
            for result in published:
                results[result["id"]].append(result)
            time.sleep(3)  # in case a commit has run ahead of its work
        for event in self.line.alarms():
            alarms[event["subject"]].add(event["id"])
        self.duplicates = len(published) - len(results)
        faults = [f"dead letter: {letter.reason}" for letter in self.line.dead_letters()]
        for frame_id, expected in self.acknowledged.items():
            if not results[frame_id]:
                faults.append(f"no result: {frame_id}")
            for result in results[frame_id]:
                if [a["message"] for a in result["alarms"]] != [a.message for a in expected.alarms]:
                    faults.append(f"other alarms than inspect raises: {frame_id}")
                if {alarm["id"] for alarm in result["alarms"]} != alarms[frame_id]:
                    faults.append(f"alarm lost, or repeated under another id: {frame_id}")
        return faults + [f"never acknowledged: {i}" for i in results.keys() - self.acknowledged]

    def tally(self):
        kinds = Counter(f"{each.station} {each.verdict}" for each in self.acknowledged.values())
        return f"{len(self.acknowledged)} frames {dict(sorted(kinds.items()))}"

    def rounds(self, wanted=lambda _: True):
        """Every wanted kind of fault in turn, with its name, in a new order each round."""
        kinds = self.faults()
        names = sorted(filter(wanted, kinds))

        def announced(name):
            print(f"{len(self.acknowledged)} frames acknowledged: {name}", flush=True)
            kinds[name]()

        while True:
            for name in self._chance.sample(names, len(names)):
                yield name, partial(announced, name)

    def schedule(self, count):
        return [fault for _, fault in itertools.islice(self.rounds(), count)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--frames", "--faults", "--seed"):
        parser.add_argument(name, type=int, required=True)
    options = parser.parse_args()
    line = Line(Path(tempfile.mkdtemp(prefix="linewatch-chaos-")), overrides=SETTINGS)
    try:
        line.up()
        chaos = Chaos(line, options.seed)
        chaos.run(options.frames, chaos.schedule(options.faults))
        broken = chaos.audit()
    finally:
        line.down()
        print(f"Logs: {line.folder}")
    print(f"{chaos.tally()}, {options.faults} faults.")
    print(*broken, f"{chaos.duplicates} repeated results, {len(broken)} broken promises.", sep="\n")
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
