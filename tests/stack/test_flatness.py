"""The soak's judge can fail."""

import sys

from tests.stack.flatness import Gauges, Trend
from tests.stack.local.processes import Process


def fault(values):
    return Trend.of("detect", "MB", list(enumerate(values))).fault(least_s=100)


def test_warm_up_and_spikes_are_level_and_a_slow_leak_or_a_short_life_is_not():
    assert not fault([min(100 + 2 * t, 250) + 90 * (t % 20 == 0) for t in range(300)])
    assert fault([100 + 0.1 * t for t in range(300)]) == "detect grew from 115 to 125 MB"
    assert "only 49 s" in fault([100] * 50)


def test_a_restart_begins_a_new_series(tmp_path):
    process = Process("sleeper", tmp_path, [sys.executable, "-c", "import time; time.sleep(600)"])
    gauges = Gauges([process])
    for readings in (3, 2):
        process.start()
        for _ in range(readings):
            gauges.read()
        process.kill()
    assert [len(series) for _, _, series in gauges.series()] == [2, 2, 2]
