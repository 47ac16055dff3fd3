"""`linewatch serve`, `publish` and `repository`."""

import signal
import sys
import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from linewatch.cli.service_options import with_settings
from linewatch.errors import LinewatchError
from linewatch.transport.settings import GROUPS, Settings

_FOLLOW_EVERY_S = 2


@with_settings(*GROUPS)
def serve(
    settings: Settings,
    service: Annotated[
        str,
        typer.Argument(
            help="capture, a stage such as detect, console, model (KServe), or all but model."
        ),
    ],
) -> None:
    """Run a service until it gets SIGTERM."""
    from linewatch.transport import runner

    runner.serve(service, settings)


@with_settings("Installation", "Store")
def publish(
    settings: Settings,
    stations: Annotated[
        list[str], typer.Argument(metavar="NAME|FILE...", help="Shipped stations or station files.")
    ],
    mm_per_px: Annotated[float | None, typer.Option(help="The calibration.")] = None,
) -> None:
    """Put stations in the store. Running services use them for frames from then on.

    To roll back, publish the old station again.
    """
    from linewatch.station import load_station
    from linewatch.transport.inference.signature import signature
    from linewatch.transport.storage.catalogue import Catalogue, models_of
    from linewatch.transport.storage.store import Store

    loaded = [load_station(station, mm_per_px) for station in stations]
    for station in loaded:
        for onnx in models_of(station).values():
            signature(onnx)
    store = Store(settings)
    store.ensure_bucket()
    for station in loaded:
        Catalogue(store).publish(station)
        typer.echo(f"Published {station.settings.name!r} as version {station.version}.")


@with_settings("Installation", "Store")
def repository(
    settings: Settings,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", file_okay=False, help="Triton's --model-repository.")
    ],
    target: Annotated[
        Literal["tensorrt", "onnxruntime", "cpu"],
        typer.Option(help="On a GPU in FP16, on a GPU in FP32, or in the Python backend."),
    ] = "onnxruntime",
    station: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE", help="Repeatable. Default: every published model."),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep running, and add models as they are published.")
    ] = False,
) -> None:
    """Write Triton's model repository."""
    from linewatch.station import load_station
    from linewatch.transport.failures import patiently
    from linewatch.transport.inference.triton_repository import write
    from linewatch.transport.storage.catalogue import Catalogue, model_name, models_of
    from linewatch.transport.storage.store import Store

    written: set[str] = set()

    def add(onnx: bytes) -> None:
        name = model_name(onnx)
        if name not in written:
            changed = write(folder, name, onnx, target)
            typer.echo(f"{'Wrote' if changed else 'Kept'} {folder / name}")
            written.add(name)

    if station:
        if follow:
            raise LinewatchError("--follow takes its models from the store, not from --station.")
        for onnx in [m for each in station for m in models_of(load_station(each)).values()]:
            add(onnx)
        return
    catalogue = Catalogue(Store(settings))

    def add_published() -> None:
        for name in set(catalogue.model_names()) - written:
            add(catalogue.model(name))

    folder.mkdir(parents=True, exist_ok=True)
    patiently(add_published, lambda: not follow)
    if follow:  # as process 1 of a container, we would otherwise ignore it
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    while follow:
        time.sleep(_FOLLOW_EVERY_S)
        patiently(add_published)


COMMANDS = [serve, publish, repository]
