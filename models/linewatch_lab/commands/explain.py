"""`linewatch explain`."""

from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.options import Out, Overwrite, StationOption
from linewatch_lab.commands.options import need_lab


def explain(  # noqa: PLR0913
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Images or folders.")],
    station: StationOption,
    out: Out,
    *,
    label: Annotated[
        str | None, typer.Option("--class", metavar="NAME", help="Only the objects of this class.")
    ] = None,
    index: Annotated[
        int | None, typer.Option("--object", min=0, help="Only this one, as results number them.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Show which pixels a station's detections rest on, and how much of that is background."""
    need_lab()
    from linewatch.capture.files import list_files
    from linewatch_lab.explanation.report import explain_into

    files = list_files(paths).files
    typer.echo(explain_into(out, files, station, label=label, index=index, overwrite=overwrite))


COMMANDS = [explain]
