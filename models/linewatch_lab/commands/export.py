"""`linewatch export`."""

from typing import Annotated

import typer

from linewatch.cli.options import Out, Overwrite
from linewatch.cli.service_options import with_settings
from linewatch.errors import LinewatchError
from linewatch.transport.settings import Settings


@with_settings("Installation", "Kafka", "Store")
def export(  # noqa: PLR0913, PLR0917
    settings: Settings,
    out: Out,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="A folder that `inspect` wrote, a console's URL, or its false-alarms.zip.",
        ),
    ] = None,
    services: Annotated[
        bool, typer.Option("--services", help="Take frames from the services' Kafka and store.")
    ] = False,
    station: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this station's frames.")
    ] = None,
    sure_from: Annotated[
        float, typer.Option(min=0, max=1, help="An object of lower confidence is doubtful.")
    ] = 0.8,
    limit: Annotated[int, typer.Option(min=1, help="The most frames to export.")] = 200,
    overwrite: Overwrite = False,
) -> None:
    """Export failed and doubtful frames, model-labelled, for CVAT or Label Studio.

    Exits with 1 if there was no such frame, and 2 if it could not run.
    """
    from linewatch_lab.relabelling.exporting import Wanted, export_into

    if not sources and not services:
        raise LinewatchError("Name a run's folder or a console, or add --services.")
    wanted = Wanted(sources or [], settings if services else None, station, sure_from, limit)
    count, summary = export_into(out, wanted, overwrite=overwrite)
    typer.echo(summary)
    raise typer.Exit(0 if count else 1)


COMMANDS = [export]
