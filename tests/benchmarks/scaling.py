"""Four detect replicas against one, fed by one camera.

Each frame's inference takes a fixed delay more, so that this machine's cores are not the limit.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from linewatch import cli
from linewatch.transport import stages
from linewatch.transport.kafka import broker
from tests.stack import samples
from tests.stack.line import Line, frame
from tests.stack.local.processes import until
from tests.stack.local.stack import start

REPLICAS, GOAL = 4, 3.6


def serve_slowly(delay_s):
    detect = stages.STAGES["detect"]
    stages.STAGES["detect"] = lambda *both: time.sleep(delay_s) or detect(*both)
    cli.main()


def balanced(line, replicas):
    group = line.settings.topic("detect")
    with broker.admin(line.settings) as admin:
        described = admin.describe_groups([group])[group]
    return len(described["members"]) == replicas and described["group_state"] == "Stable"


def throughput(line, count):
    """Results a second: over the whole burst, and over its middle, when every replica has work."""
    client, image = line.client(), samples.crop(side=128)
    began = time.time()
    sent = {client.submit(frame(image=image, camera="one")).frame_id for _ in range(count)}
    until(lambda: time.sleep(2) or not any(line.waiting().values()), "the results", 3600)
    ours = (m for m in line.messages("results") if broker.headers_of(m)["frame-id"] in sent)
    ends = np.sort([message.timestamp / 1000 for message in ours])
    assert len(ends) == count, f"{len(ends)} results for {count} frames"
    assert not line.dead_letters()
    middle = np.arange(count // 5, count * 7 // 10)
    return count / (ends[-1] - began), 1 / np.polyfit(middle, ends[middle], 1)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay-s", type=float, default=3.0)
    parser.add_argument("--frames", type=int, default=150, help="for each replica")
    options = parser.parse_args()
    program = sys.executable, "-m", __spec__.name, "slowed", options.delay_s
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        line = Line(Path(folder))
        try:
            line.start_servers()
            start(*map(line.service, ("capture", "preprocess", "measure")))
            for replicas in (1, REPLICAS):
                start(*(line.service("detect", f"detect-{n}", program) for n in range(replicas)))
                until(lambda count=replicas: balanced(line, count), "the group to settle")
                throughput(line, 8 * replicas)
                rates.append(np.array(throughput(line, options.frames * replicas)))
                print(f"{replicas} pods, frames a second (whole, steady)", rates[-1].round(2))
        finally:
            line.down(grace_s=0)
    whole, steady = rates[1] / rates[0]
    print(f"{whole:.2f} times over the whole burst (goal: {GOAL}), and {steady:.2f} when steady")
    sys.exit(int(whole < GOAL))


if __name__ == "__main__":
    if sys.argv[1:2] == ["slowed"]:
        _, delay_s, *sys.argv[1:] = sys.argv[1:]
        serve_slowly(float(delay_s))
    else:
        main()
