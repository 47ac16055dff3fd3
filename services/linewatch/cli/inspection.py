"""`linewatch inspect` and `linewatch demo`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from linewatch import stations
from linewatch.cli.options import Out, Overwrite, StationOption


def inspect(  # noqa: PLR0913, PLR0917
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Images, videos or folders."),
    ],
    station: StationOption,
    out: Out,
    mm_per_px: Annotated[
        float | None, typer.Option(help="The calibration, for lengths in mm.")
    ] = None,
    camera: Annotated[str, typer.Option(help="The camera's name in results.")] = "local",
    overwrite: Overwrite = False,
) -> None:
    """Inspect images and videos, and write results, alarms and a report.

    Exits with 0 if every frame passed, 1 if some did not, and 2 if it could not run.
    """
    from linewatch.capture.files import list_files
    from linewatch.running import Job, run

    all_passed = run([Job(station, list_files(paths), mm_per_px, camera)], out, overwrite=overwrite)
    raise typer.Exit(0 if all_passed else 1)


def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Default: a new folder under runs/."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Inspect sample frames with the shipped stations. Some of them have faults."""
    from linewatch.capture.files import Listing
    from linewatch.running import Job, run

    numbered = (Path("runs", f"demo-{number}") for number in itertools.count(1))
    out = out or next(path for path in numbered if not path.exists())
    jobs = [Job(name, Listing(stations.demo_frames(name))) for name in stations.names()]
    run(jobs, out, overwrite=overwrite)


COMMANDS = [demo, inspect]
