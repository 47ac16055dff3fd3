"""`linewatch teach`."""

from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.options import Out, Overwrite


def teach(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Three or more photos, or folders."),
    ],
    out: Out,
    name: Annotated[
        str | None, typer.Option(help="The title's name in results. Default: that of --out.")
    ] = None,
    station: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE", help="The book station whose models and settings to use."
        ),
    ] = "books",
    overwrite: Overwrite = False,
) -> None:
    """Learn a title from photos of good books, and write a station for it."""
    from linewatch import teaching
    from linewatch.capture.files import list_files

    teaching.teach(list_files(paths), out, typer.echo, name=name, like=station, overwrite=overwrite)


COMMANDS = [teach]
