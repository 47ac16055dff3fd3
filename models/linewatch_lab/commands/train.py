"""`linewatch train`."""

import time
from typing import Annotated, Literal

import typer

from linewatch.cli.options import Out, Overwrite
from linewatch_lab.commands.options import DatasetArgument, need_lab


def train(
    dataset: DatasetArgument,
    out: Out,
    minutes: Annotated[float, typer.Option(min=0.1, help="How long the whole command takes.")] = 10,
    network: Annotated[
        Literal["detector", "dynet"], typer.Option(help="dynet is the book paper's network.")
    ] = "detector",
    overwrite: Overwrite = False,
) -> None:
    """Train a station on a labelled data set."""
    deadline = time.monotonic() + minutes * 60
    need_lab()
    from linewatch_lab.books.dynet_training import train_dynet
    from linewatch_lab.dataset import read_dataset
    from linewatch_lab.training.station import train_station

    trainer = train_dynet if network == "dynet" else train_station
    trainer(read_dataset(dataset), out, deadline, typer.echo, overwrite=overwrite)


COMMANDS = [train]
