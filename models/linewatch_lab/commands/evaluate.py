"""`linewatch evaluate`."""

from typing import Annotated, Literal

import typer

from linewatch.cli.options import Out, Overwrite, StationOption
from linewatch_lab.commands.options import DatasetArgument


def evaluate(  # noqa: PLR0913, PLR0917
    dataset: DatasetArgument,
    station: StationOption,
    out: Out,
    split: Annotated[
        Literal["train", "val", "test"] | None,
        typer.Option(help="Default: val, else test, else train."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A second station to compare with.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a station on a labelled data set, by the path that `inspect` runs."""
    from linewatch_lab.dataset import read_dataset
    from linewatch_lab.evaluation.report import evaluate_into

    data = read_dataset(dataset)
    typer.echo(evaluate_into(out, data, station, split, overwrite=overwrite, against=against))


COMMANDS = [evaluate]
