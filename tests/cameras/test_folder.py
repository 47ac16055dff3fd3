import os
from pathlib import Path

import pytest

from linewatch.capture.sources import folder as watched
from linewatch.capture.state import State
from linewatch.errors import LinewatchError
from tests.cameras.fakes import camera, exposures, jpeg, running, scene
from tests.stack.local.processes import until

PICTURES = [jpeg(each) for each in exposures(scene(), 5)]


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setattr(watched, "QUIET_S", 0.1)
    (tmp_path / "in" / "monday").mkdir(parents=True)
    return tmp_path / "in"


def taken(seen, count):
    until(lambda: len(seen.taken) >= count, f"{count} files", 60)
    return [(Path(each.frame.source).name, each.content) for each in seen.taken]


def test_a_half_written_file_is_waited_for_and_holds_up_no_other(inbox):
    for name in ("notes.txt", ".hidden.jpg", "c.jpg.part"):
        (inbox / name).write_bytes(PICTURES[2])
    with running(camera(f"watch:{inbox}")) as (rig, seen), (inbox / "a.jpg").open("wb", 0) as slow:
        slow.write(PICTURES[0][:-2000])
        (inbox / "monday" / "b.JPG").write_bytes(PICTURES[1])
        assert taken(seen, 1) == [("b.JPG", PICTURES[1])]
        slow.write(PICTURES[0][-2000:])
        (inbox / "c.jpg.part").rename(inbox / "c.jpg")
        assert sorted(taken(seen, 3)[1:]) == [("a.jpg", PICTURES[0]), ("c.jpg", PICTURES[2])]
        with pytest.raises(LinewatchError, match="triggers itself"):
            rig.trigger("cam")


def test_a_file_that_stays_broken_is_unreadable(inbox, monkeypatch):
    monkeypatch.setattr(watched, "PATIENCE_S", 0.3)
    (inbox / "a.jpg").write_bytes(PICTURES[0][:900])
    with running(camera(f"watch:{inbox}")) as (_, seen):
        assert taken(seen, 1)[0][1].cause == "undecodable"


def test_a_restart_neither_skips_nor_repeats(inbox, tmp_path):
    keys, state = camera(f"watch:{inbox}", timeout_s=1), tmp_path / "state"
    odd = os.fsdecode(b"caf\xe9.jpg")
    for name, picture in zip((odd, "ring.jpg"), PICTURES, strict=False):
        (inbox / name).write_bytes(picture)
    with running(keys, folder=state) as (_, seen):
        assert len(taken(seen, 2)) == 2
        seen.room = False
        (inbox / "waiting.jpg").write_bytes(PICTURES[2])
        with pytest.raises(LinewatchError, match="another linewatch"):
            State(state)
    (inbox / "ring.jpg").write_bytes(PICTURES[3])
    (inbox / "copied.jpg").write_bytes(PICTURES[4])
    os.utime(inbox / "copied.jpg", (1e9, 1e9))
    inbox.rename(tmp_path / "unmounted")
    with running(keys, folder=state) as (_, seen):
        seen.wait_for("+silent")
        (tmp_path / "unmounted").rename(inbox)
        names = {"copied.jpg": 4, "waiting.jpg": 2, "ring.jpg": 3}
        taken(seen, 3)
        seen.wait_for("+silent", "-silent")
    assert dict(taken(seen, 3)) == {name: PICTURES[number] for name, number in names.items()}
    assert [each.frame.sequence for each in seen.taken] == [2, 3, 4]


def test_no_file_for_too_long_is_silence_if_the_camera_says_so(inbox):
    with running(camera(f"watch:{inbox}", max_idle_s=0.5)) as (_, seen):
        seen.wait_for("+silent")
        (inbox / "a.jpg").write_bytes(PICTURES[0])
        taken(seen, 1)
        seen.wait_for("+silent", "-silent", "+silent")
