"""`linewatch` with a fault or a load built in: python -m tests.stack.altered CHANGE serve ..."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np

from linewatch.cli import main
from linewatch.records import Objects
from linewatch.transport import stages
from linewatch.transport.kafka import ledger


def program(change):
    return sys.executable, Path(__file__), change


def _commit_before_work():
    def advance(self):
        if self.tasks:
            self.position = self.tasks[-1].message.offset + 1
        while self.tasks and self.tasks[0].finished:
            self.tasks.popleft()

    ledger.Ledger.advance = advance


def _obey_source():
    """Detect does what the frame's source says."""
    detect = stages.STAGES["detect"]

    def obeying(parcel, backends):
        order, _, argument = parcel.frame.source.partition(" ")
        if order == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        elif order == "raise":
            raise ZeroDivisionError("a bug")
        elif order == "hang":
            threading.Event().wait()
        elif order == "await":
            Path(f"{argument}.began").touch()
            while not Path(argument).exists():
                time.sleep(0.05)
        elif order == "crowd":
            return parcel.set_objects(_crowd(int(argument), parcel.station))
        return detect(parcel, backends)

    stages.STAGES["detect"] = obeying


def _crowd(count, station):
    """Random, so that it compresses no better than a real one."""
    chance = np.random.default_rng(0)
    boxes = chance.uniform([0, 0, 24, 7, 0], [8000, 8000, 32, 9, 3.14], (count, 5))
    classes, confidence = chance.integers(0, 4, count), chance.uniform(0.5, 1, count)
    names = station.settings.detect.classes
    return Objects(names, boxes, classes, confidence, np.zeros(count, bool))


if __name__ == "__main__":
    {"commit-before-work": _commit_before_work, "obey-source": _obey_source}[sys.argv.pop(1)]()
    main()
