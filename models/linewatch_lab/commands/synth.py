"""`linewatch synth`."""

from typing import Annotated, Literal

import typer

from linewatch.cli.options import Out, Overwrite


def synth(
    out: Out,
    scene: Annotated[
        Literal["hulls", "rods", "books", "materials", "workpieces"],
        typer.Option(help="What to render."),
    ] = "hulls",
    count: Annotated[
        int, typer.Option(min=2, help="Scenes; materials draws each 15 times. A fifth validate.")
    ] = 20,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same frames.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Render a labelled data set."""
    from linewatch_lab.synthesis import synthesise

    typer.echo(f"Data set: {synthesise(scene, count, seed, out, overwrite=overwrite)}")


COMMANDS = [synth]
