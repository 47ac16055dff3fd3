"""`linewatch export` on the real broker and store."""

import json

from linewatch.transport.kafka import topics
from tests.stack import samples
from tests.stack.line import frame


def test_a_failed_frame_comes_from_the_store_as_it_was_sent(empty, tmp_path):
    empty.publish_new("strict", measure=samples.ALWAYS_FAILS)
    empty.service("all", console_listen=empty.address("console")).start().wait()
    sent = [frame("strict"), frame("strict", samples.black())]
    failed, _ = (empty.result_of(empty.client("all").submit(each).frame_id) for each in sent)
    # A result whose frame has expired, and a stranger's message.
    empty.send(topics.RESULTS, json.dumps(failed | {"id": "0" * 32}).encode())
    empty.send(topics.RESULTS, b"\xff")

    said = empty.run("export", "--services", "--out", tmp_path / "set").stdout
    assert all(f"1 {what}" in said for what in ("failed", "unreadable", "whose picture is gone"))
    (photo,), (labels,) = (
        (tmp_path / "set" / kind / "train").iterdir() for kind in ("images", "labels")
    )
    assert photo.read_bytes() == samples.crop()
    assert len(labels.read_text().splitlines()) == len(failed["objects"]) > 0
