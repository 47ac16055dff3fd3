"""`linewatch train`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.options import Out, Overwrite
from linewatch.errors import LinewatchError
from linewatch_lab.commands.options import DatasetArgument, need_lab

_NETWORK = "slim, a timm model's name, or dynet for books. Default: chosen from the data."
_WEIGHTS = "Start from a station's detector.pt, or an ultralytics checkpoint that you trust."
_FROM = "Keep this station's name, checks, limits and calibration."


def train(  # noqa: PLR0913
    dataset: DatasetArgument,
    out: Out,
    *,
    minutes: Annotated[
        float, typer.Option(min=0.1, max=1e6, help="How long the whole command takes.")
    ] = 10,
    base: Annotated[str | None, typer.Option("--from", metavar="STATION", help=_FROM)] = None,
    network: Annotated[str | None, typer.Option(metavar="NAME", help=_NETWORK)] = None,
    weights: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help=_WEIGHTS)
    ] = None,
    scale: Annotated[
        float | None,
        typer.Option(min=0.01, max=4, help="Resize photos by this. Default: chosen from the data."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="For the random choices.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train a station on a labelled data set. A run that was stopped resumes."""
    deadline = time.monotonic() + minutes * 60
    need_lab()
    if network and weights:
        raise LinewatchError("Give --network or --weights: the weights bring their own network.")
    from linewatch.station.loading import load_station, station_file
    from linewatch_lab.dataset import read_dataset, with_validation
    from linewatch_lab.training.fit import Budget
    from linewatch_lab.training.networks import WEIGHTS
    from linewatch_lab.training.plan import Choices
    from linewatch_lab.training.station import train_station

    photos = read_dataset(dataset)
    if network == "dynet":
        from linewatch_lab.books.dynet_training import train_dynet

        if base or scale:
            raise LinewatchError("--network dynet takes no --from or --scale.")
        train_dynet(with_validation(photos), out, deadline, typer.echo, overwrite=overwrite)
        return
    choices = Choices(network, weights=weights, scale=scale, seed=seed)
    if base:
        learned = station_file(base).with_name(WEIGHTS)
        choices = replace(
            choices, base=load_station(base), base_weights=learned if learned.exists() else None
        )
    budget = Budget(seconds=deadline - time.monotonic())
    train_station(photos, out, budget, typer.echo, choices, overwrite=overwrite)


COMMANDS = [train]
