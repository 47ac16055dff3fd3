"""Whether a process's memory, descriptors and threads, and the line's lag, stay level."""

import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from statistics import median
from typing import NamedTuple

import psutil

# What may be added between the two windows. A pool grows by a thread or a connection at a time.
ALLOWED = {"MB": 8, "descriptors": 4, "threads": 4, "frames": 4}


class Trend(NamedTuple):
    """The medians of the middle and the last third of a series. The first third is warm-up."""

    subject: str
    unit: str
    span_s: float
    middle: float
    last: float

    @classmethod
    def of(cls, subject, unit, series):
        """`series` holds (seconds, value) in order."""
        began, span_s = series[0][0], series[-1][0] - series[0][0]
        middle = [value for at, value in series if 1 / 3 <= (at - began) / span_s < 2 / 3]
        last = [value for at, value in series if (at - began) / span_s >= 2 / 3]
        return cls(subject, unit, span_s, median(middle), median(last))

    def fault(self, least_s):
        """A restart frees whatever has leaked, so a short life shows nothing."""
        if self.span_s < least_s:
            return f"{self.subject} was watched unbroken for only {self.span_s:.0f} s"
        if self.last - self.middle > ALLOWED[self.unit]:
            return f"{self.subject} grew from {self.middle:.0f} to {self.last:.0f} {self.unit}"
        return None


class Gauges:
    """Readings of each process with its children, since it last started."""

    def __init__(self, processes):
        self._processes = processes
        self._lives = {}

    def read(self):
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                if family := process.family():
                    self._note(process.name, family)

    def _note(self, name, family):
        if name not in self._lives or self._lives[name][0] != family[0]:
            self._lives[name] = family[0], defaultdict(list)
        reading = {
            "MB": sum(each.memory_info().rss for each in family) / 1e6,
            "descriptors": sum(each.num_fds() for each in family),
            "threads": sum(each.num_threads() for each in family),
        }
        for unit, value in reading.items():
            self._lives[name][1][unit].append((time.time(), value))

    def series(self):
        for name, (_, readings) in self._lives.items():
            for unit, series in readings.items():
                yield name, unit, series


@contextmanager
def repeating(step, interval_s):
    over = threading.Event()

    def repeat():
        while not over.wait(interval_s):
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
