"""Runs a test in a child process, under a cap on memory and time.

The cap on time counts the CPU's, so a busy machine does not trip it. A crash in a C library, or a
hang, then fails one test and not the whole run.
"""

import faulthandler
import importlib
import inspect
import multiprocessing
import os
import resource
import signal
import traceback

import psutil
import pytest
from hypothesis import HealthCheck, settings

# FUZZ_TIMES=50 pytest tests/limits tries fifty times as many inputs.
TIMES = int(os.environ.get("FUZZ_TIMES", "1"))
MEMORY_MB, CPU_S, WAIT_S = 1000, 90 * TIMES, 600 * TIMES
# A plain fork would copy the locks of the threads that earlier tests have left running.
_children = multiprocessing.get_context("forkserver")
_children.set_forkserver_preload(
    ["pytest", "hypothesis", "linewatch.console.embedded", "linewatch_lab.dataset"]
)
_tests = {}


def examples(count):
    """The same ones in every run."""
    checks = {"derandomize": True, "deadline": None, "suppress_health_check": list(HealthCheck)}
    return settings(max_examples=count * TIMES, database=None, **checks)


def cap(pid, memory_mb=MEMORY_MB):
    """So much more memory than the process has now."""
    most = psutil.Process(pid).memory_info().data + memory_mb * 2**20
    resource.prlimit(pid, resource.RLIMIT_DATA, (most, most))
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))


def capped(test):
    """The test's fixtures and parameters must be ones that can be pickled."""
    key = test.__module__, test.__name__
    _tests[key] = test

    def run(**arguments):
        reader, writer = _children.Pipe(duplex=False)
        child = _children.Process(target=_child, args=[key, arguments, writer])
        child.start()
        writer.close()
        try:
            fault = reader.recv() if reader.poll(WAIT_S) else f"It hung for {WAIT_S} s."
        except EOFError:
            child.join()
            fault = f"It died of {signal.strsignal(-child.exitcode) or child.exitcode}."
        finally:
            child.kill()
            child.join()
        if fault:
            pytest.fail(fault, pytrace=False)

    run.__name__, run.__doc__, run.__signature__ = key[1], test.__doc__, inspect.signature(test)
    return run


def _child(key, arguments, writer):
    import cv2

    importlib.import_module(key[0])
    # Each thread's stack and heap count against the cap, however many cores there are.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    cv2.setNumThreads(1)
    faulthandler.enable()
    faulthandler.register(signal.SIGXCPU, chain=True)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S + 5))
    cap(os.getpid())
    try:
        _tests[key](**arguments)
    except BaseException:  # noqa: BLE001  pytest's own failures are no Exception.
        writer.send(traceback.format_exc()[-20_000:])
    else:
        writer.send("")
