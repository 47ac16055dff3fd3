"""The short form of `make chaos`, and the proof that its audit can fail."""

import pytest

from tests.stack import altered
from tests.stack.chaos import SETTINGS, Chaos
from tests.stack.line import Line
from tests.stack.local.stack import start


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    line = Line(tmp_path_factory.mktemp("faults"), overrides=SETTINGS)
    try:
        line.up()
        yield line
    finally:
        line.down(grace_s=0)


def test_no_frame_or_alarm_is_lost_to_any_kind_of_fault(own):
    chaos = Chaos(own, seed=1)
    kinds = len(chaos.faults())
    chaos.run(16 * kinds, chaos.schedule(kinds))
    assert chaos.audit() == []
    assert len(chaos.acknowledged) >= 16 * kinds
    assert any(expected.alarms for expected in chaos.acknowledged.values())


def test_up_starts_only_what_is_down(own):
    processes = [own.kafka, own.minio, own.triton, *own.services.values()]
    before = {each.name: each.running() for each in processes}
    own.services["measure"].stop()
    own.up()
    assert [each.name for each in processes if each.running() != before[each.name]] == ["measure"]


def test_the_audit_fails_when_commits_come_before_the_work(own):
    early = own.installation(own.folder / "early", "early")
    early.triton = own.triton
    try:
        detect = early.service("detect", program=altered.program("commit-before-work"))
        start(detect, *map(early.service, ("capture", "preprocess", "measure", "quality")))
        chaos = Chaos(early, seed=1)
        chaos.run(4, [chaos.kill_loaded_detect])
        assert any(fault.startswith("no result") for fault in chaos.audit())
    finally:
        early.down(grace_s=0)
