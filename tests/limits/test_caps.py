"""The caps that the other tests here rely on."""

import os
import resource
import signal

import pytest

from tests.limits.capped import MEMORY_MB, capped


@capped
def misbehave(how):
    if how == "memory":
        bytearray(2 * MEMORY_MB * 2**20)
    elif how == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    assert resource.getrlimit(resource.RLIMIT_CPU)[0] < 0, "time is capped"


@pytest.mark.parametrize(
    ("how", "words"),
    [("memory", "MemoryError"), ("crash", "died of Killed"), ("", "time is capped")],
)
def test_what_goes_wrong_in_the_child_fails_the_test(how, words):
    with pytest.raises(pytest.fail.Exception, match=words):
        misbehave(how=how)
