"""`linewatch evaluate`."""

from typing import Annotated, Literal

import typer

from linewatch.cli.options import Out, Overwrite, StationOption
from linewatch_lab.commands.options import DatasetArgument, need_lab


def evaluate(
    dataset: DatasetArgument,
    station: StationOption,
    out: Out,
    split: Annotated[
        Literal["train", "val", "test"] | None,
        typer.Option(help="Default: val, else test, else train."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a station on a labelled data set, by the path that `inspect` runs."""
    need_lab()
    from linewatch_lab.dataset import read_dataset
    from linewatch_lab.evaluation.report import evaluate_into

    typer.echo(evaluate_into(out, read_dataset(dataset), station, split, overwrite=overwrite))


COMMANDS = [evaluate]
