"""`linewatch inspect` and `linewatch demo`."""

import itertools
import os
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

from linewatch import stations
from linewatch.cli import camera_options
from linewatch.cli.options import Out, Overwrite, StationOption
from linewatch.cli.service_options import with_settings
from linewatch.cli.starting import jobs_for, starting_up
from linewatch.errors import LinewatchError
from linewatch.transport.settings import Settings


def _camera_option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Cameras")


@with_settings("Console", also=("state_dir",), but=("captures",))
def inspect(  # noqa: PLR0913, PLR0917
    settings: Settings,
    out: Out,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH",
            help="Images, videos or folders. Or cameras: rtsp://..., http://..., usb:0, "
            "genicam:SERIAL or watch:FOLDER.",
        ),
    ] = None,
    station: Annotated[str | None, get_args(StationOption)[1]] = None,
    mm_per_px: Annotated[
        float | None, typer.Option(help="The calibration, for lengths in mm.")
    ] = None,
    camera: Annotated[str, typer.Option(help="The camera's name in results.")] = "local",
    overwrite: Overwrite = False,
    console: Annotated[bool, typer.Option("--console", help="Serve the operator's pages.")] = False,
    cameras: Annotated[
        Path | None, _camera_option("A cameras file, in place of PATH and --station.", "FILE")
    ] = None,
    trigger: Annotated[
        Literal["rate", "settle", "hardware"] | None,
        _camera_option("At a rate, once for each object, or by the camera's own input."),
    ] = None,
    fps: Annotated[float | None, _camera_option("The rate. Default: 5, or all of a video.")] = None,
    region: Annotated[str | None, _camera_option("Where objects settle.", "X,Y,W,H")] = None,
    seconds: Annotated[float | None, _camera_option("End after so long. Default: Ctrl-C.")] = None,
) -> None:
    """Inspect images, videos or cameras, and write results, alarms and a report.

    Exits with 0 if all passed, 1 if a frame did not or a camera failed, and 2 if it could not run.
    """
    from linewatch.capture.addresses import kind_of

    keys = camera_options.trigger_keys(trigger, fps, region)
    if cameras and (paths or station or keys or camera != "local"):
        raise LinewatchError(
            "The cameras file names the sources, stations and triggers. Give only it."
        )
    if not cameras and not (paths and station):
        raise LinewatchError("Give a PATH and a --station, or else --cameras.")
    if seconds is not None and not seconds > 0:
        raise LinewatchError("--seconds must be above 0.")
    paths, station = paths or [], station or ""
    pages = camera_options.console_in(out, settings) if console else None
    if cameras or keys or any(kind_of(p) != "video" and not os.path.lexists(p) for p in paths):
        from linewatch.live.watching import Watch, watch

        found = (
            camera_options.declared_cameras(cameras)
            if cameras
            else camera_options.named_cameras(paths, station, camera, keys)
        )
        job = Watch(found, bool(cameras), settings.state_dir, mm_per_px, seconds)
        all_passed = watch(job, out, overwrite=overwrite, console=pages)
    elif seconds:
        raise LinewatchError("--seconds is for cameras. Files are inspected to their end.")
    else:
        with starting_up():
            from linewatch.capture.files import list_files

            jobs = jobs_for({station: list_files(map(Path, paths))}, mm_per_px, camera)
        from linewatch.running import run

        all_passed = run(jobs, out, overwrite=overwrite, console=pages)
    raise typer.Exit(0 if all_passed else 1)


def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Default: a new folder under runs/."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Inspect sample frames with the shipped stations. Some of them have faults."""
    with starting_up():
        from linewatch.capture.files import Listing

        jobs = jobs_for({name: Listing(stations.demo_frames(name)) for name in stations.names()})
    from linewatch.running import run

    numbered = (Path("runs", f"demo-{number}") for number in itertools.count(1))
    out = out or next(path for path in numbered if not path.exists())
    run(jobs, out, overwrite=overwrite)


COMMANDS = [demo, inspect]
