"""The workshop's commands, which reach the CLI as entry points."""

import time
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from linewatch.cli.options import Out, Overwrite, StationOption
from linewatch.errors import LinewatchError

DatasetArgument = Annotated[
    Path, typer.Argument(metavar="DATASET", help="A YOLO data set's folder, or its data.yaml.")
]


def _need_lab() -> None:
    if not all(find_spec(name) for name in ("torch", "ultralytics", "onnx")):
        raise LinewatchError("This command needs the 'lab' extra: pip install '.[lab]'")


def synth(
    out: Out,
    scene: Annotated[
        Literal["hulls", "rods", "books"], typer.Option(help="What to render.")
    ] = "hulls",
    count: Annotated[int, typer.Option(min=2, help="Frames. A fifth are for validation.")] = 20,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same frames.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Render a labelled data set."""
    from linewatch_lab.synthesis import synthesise

    typer.echo(f"Data set: {synthesise(scene, count, seed, out, overwrite=overwrite)}")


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
    _need_lab()
    from linewatch_lab.books.dynet_training import train_dynet
    from linewatch_lab.dataset import read_dataset
    from linewatch_lab.training.station import train_station

    trainer = train_dynet if network == "dynet" else train_station
    trainer(read_dataset(dataset), out, deadline, typer.echo, overwrite=overwrite)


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
    _need_lab()
    from linewatch_lab.dataset import read_dataset
    from linewatch_lab.evaluation.report import evaluate_into

    typer.echo(evaluate_into(out, read_dataset(dataset), station, split, overwrite=overwrite))
