"""`helm test`: sends one bad frame to capture, and waits for its alarm in Kafka."""

import json
import sys
import time
from pathlib import Path

import typer

from linewatch.capture.files import shots
from linewatch.cli.service_options import with_settings
from linewatch.errors import LinewatchError
from linewatch.transport.clients.submitting import Client, channel, submission
from linewatch.transport.kafka import following, topics
from linewatch.transport.settings import Settings


@with_settings("Installation", "Kafka", "gRPC")
def await_alarm(settings: Settings, frame: Path, station: str, to: str, timeout_s: float) -> None:
    if not frame.is_file():
        raise LinewatchError(f"test.frame: the image has no file {frame}.")
    deadline = time.monotonic() + timeout_s
    with following.reader(settings, topics.ALARMS, from_start=False) as reader:
        client = Client(channel(to, settings), settings.token, timeout_s)
        ticket = client.submit(submission(next(shots([frame], "helm-test")), station, {}))
        while time.monotonic() < deadline:
            for event in map(following.json_object, following.poll(reader)):
                if event.get("subject") != ticket.frame_id:
                    continue
                print(json.dumps(event, indent=2))
                if event["data"]["kind"] == "unreadable":  # a dead letter raises this one too
                    raise LinewatchError(f"The frame was not judged: {event['data']['message']}")
                return
    raise LinewatchError(
        f"Frame {ticket.frame_id} raised no alarm within {timeout_s:.0f} s. "
        "Run `linewatch doctor` in the detect pod."
    )


if __name__ == "__main__":
    app = typer.Typer(pretty_exceptions_enable=False)
    app.command()(await_alarm)
    try:
        app()
    except LinewatchError as error:
        sys.exit(f"Error: {error}")
