"""What a call or a whole process costs."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

LINEWATCH = Path(sys.executable).with_name("linewatch")
# Started from a small process, as a child's peak memory counts its parent's before exec.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def cost_of(*program):
    """Status 1 is an answer, such as a failed frame, unless a traceback comes with it."""
    # An installed program has its bytecode.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-c", LAUNCHER, *map(str, program)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    status, *figures = map(float, done.stdout.split())
    if status not in {0, 1} or "Traceback" in done.stderr:
        raise RuntimeError(f"{' '.join(command[3:])} ended with {status:.0f}:\n{done.stderr}")
    return Cost(*figures)
