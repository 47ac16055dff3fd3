"""`linewatch adopt`."""

from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.options import Out, Overwrite


def adopt(
    model: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL.onnx", exists=True, dir_okay=False, help="A YOLO detect or OBB export."
        ),
    ],
    out: Out,
    name: Annotated[
        str | None, typer.Option(help="The station's name in results. Default: that of --out.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a station of an ultralytics model that was exported to ONNX."""
    from linewatch import adopting
    from linewatch.wording import source_name

    file, summary = adopting.adopt(model, out, name, overwrite=overwrite)
    typer.echo(f"{summary}\nNo check is on yet: add rules under `measure`.")
    typer.echo(f"Station: {source_name(file)}")


COMMANDS = [adopt]
