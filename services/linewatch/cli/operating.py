"""`linewatch submit`, `alarms`, `replay` and `doctor`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.service_options import with_settings
from linewatch.errors import LinewatchError
from linewatch.transport.settings import Settings


@with_settings("gRPC")
def submit(  # noqa: PLR0913, PLR0917
    settings: Settings,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Images, videos or folders."),
    ],
    station: Annotated[str, typer.Option(metavar="NAME", help="A published station.")],
    to: Annotated[str, typer.Option(metavar="HOST:PORT", help="Capture.")] = "127.0.0.1:50051",
    camera: Annotated[str, typer.Option(help="The camera's name in results.")] = "local",
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Repeatable.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Print each frame's result.")] = False,
    tls: Annotated[bool, typer.Option("--tls", help="Use TLS. A TLS file implies it.")] = False,
    patience_s: Annotated[float, typer.Option(help="How long to retry one frame.")] = 600,
) -> None:
    """Send frames to a running capture service, and print each one's id once it is acknowledged.

    Exits with 1 if a frame was refused or, with --wait, did not pass, and 2 if it could not run.
    """
    from linewatch.capture.files import list_files, shots
    from linewatch.transport.clients.submitting import Client, channel, submission
    from linewatch.transport.failures import BadMessageError

    if any("=" not in pair for pair in tag or ()):
        raise LinewatchError("Write a tag as --tag KEY=VALUE.")
    tags = dict(pair.split("=", 1) for pair in tag or ())
    client = Client(channel(to, settings, tls=tls), settings.token, patience_s)
    all_well = True
    for shot in shots(list_files(paths).files, camera):
        try:
            frame = submission(shot, station, tags)
            if wait:
                answer = client.inspect(frame)
                all_well &= answer.verdict == "pass"
                typer.echo(answer.result_json)
            else:
                typer.echo(f"{client.submit(frame).frame_id} {frame.source!r}")
        except BadMessageError as error:
            all_well = False
            typer.echo(f"Refused {shot[0].source!r}: {error}", err=True)
    raise typer.Exit(0 if all_well else 1)


@with_settings("Installation", "Kafka")
def alarms(
    settings: Settings,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Begin with the oldest alarm kept.")
    ] = False,
    follow: Annotated[
        bool, typer.Option(help="Wait for more. --no-follow prints those kept, and ends.")
    ] = True,
) -> None:
    """Print alarms as they are raised, one CloudEvent a line."""
    from linewatch.transport.kafka import following, topics

    with following.reader(settings, topics.ALARMS, from_start=from_start or not follow) as client:
        batches = iter(lambda: following.poll(client), None)
        for batch in batches if follow else [following.to_the_end(client)]:
            for message in batch:
                if event := following.json_object(message):
                    typer.echo(json.dumps(event, separators=(",", ":")))
                else:
                    place = f"offset {message.offset} of partition {message.partition}"
                    typer.echo(f"Skipped {place}: it is not an alarm.", err=True)


@with_settings("Installation", "Kafka", "Store")
def replay(
    settings: Settings,
    frame_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[FRAME_ID]...", help="Stored frames.")
    ] = None,
    dead_letters: Annotated[
        bool, typer.Option("--dead-letters", help="Those that have not been replayed yet.")
    ] = False,
    station: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: each frame's own.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
) -> None:
    """Inspect stored frames or dead letters again, by the station that is published now.

    Exits with 1 if some could not be sent.
    """
    from linewatch.transport.clients import replaying
    from linewatch.transport.failures import BadMessageError

    if bool(frame_ids) == dead_letters:
        raise LinewatchError("Give either frames' ids or --dead-letters.")
    replayer, all_sent = replaying.Replayer(settings, station), True
    letters = replaying.dead_letters(settings, consume=not dry_run)
    named = ((frame_id, "") for frame_id in frame_ids or ())
    buried = ((letter.ticket.frame_id, f" {letter.reason!r}") for letter in letters)
    for frame_id, reason in buried if dead_letters else named:
        try:
            if not frame_id:
                typer.echo(f"No frame:{reason}")
            elif dry_run:
                typer.echo(f"{frame_id}{reason}")
            else:
                ticket = replayer.replay(frame_id)
                typer.echo(f"{frame_id} sent to {ticket.station!r} {ticket.station_version}")
        except BadMessageError as error:
            all_sent = False
            typer.echo(f"Not sent: {error}", err=True)
    replayer.sender.close()
    raise typer.Exit(0 if all_sent else 1)


@with_settings("Installation", "Kafka", "Store", "Inference", "Retention")
def doctor(settings: Settings) -> None:
    """Check Kafka, the stages, the store and inference. Exits with 1 if something is wrong."""
    from linewatch.transport.clients.doctor import examine

    all_well = True
    for subject, well, text in examine(settings):
        typer.echo(f"{'ok' if well else 'WRONG':6}{subject:12}{text}")
        all_well &= well
    raise typer.Exit(0 if all_well else 1)


COMMANDS = [submit, alarms, replay, doctor]
