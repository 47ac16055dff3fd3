"""`linewatch calibrate`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.options import Overwrite
from linewatch.errors import LinewatchError


def _size(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and 0.01 <= value <= 1e6):
        raise typer.BadParameter("give a size in mm, from 0.01 to 1000000")
    return value


def calibrate(  # noqa: PLR0913, PLR0917
    photos: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PHOTO...",
            readable=False,
            help="Of the board or the known length, lying where the parts lie.",
        ),
    ] = None,
    station: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="The station to calibrate.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Write a copy here. Default: change the station's file.",
        ),
    ] = None,
    square_mm: Annotated[
        float | None, typer.Option(callback=_size, help="The side of a board's square, as printed.")
    ] = None,
    lens: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="More photos of the board, held at any angle."),
    ] = None,
    length_mm: Annotated[
        float | None, typer.Option(callback=_size, help="A known length, in place of a board.")
    ] = None,
    ends: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X Y X Y", help="Its ends in pixels. Default: the station finds it."),
    ] = None,
    write_board: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write a board to print, as PDF or PNG."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Give a station millimetres, from photos of a printed board or of a known length."""
    if write_board:
        if photos or station or out:
            raise LinewatchError("--write-board takes only --square-mm. Print the board first.")
        _write_board(write_board, square_mm, overwrite=overwrite)
        return
    if not photos or not station:
        raise LinewatchError("Give a photo and --station, or --write-board board.pdf to begin.")
    if bool(square_mm or lens) == bool(length_mm or ends) or not (square_mm or length_mm):
        raise LinewatchError(
            "Give --square-mm for a board, or else --length-mm for a known length."
        )

    import numpy as np

    from linewatch import calibrating
    from linewatch.calibrating.target import Target
    from linewatch.wording import source_name

    target = Target(station, out)
    if length_mm:
        ends_px = np.reshape(ends, (2, 2)) if ends else None
        calibration, quality = calibrating.by_length(target.station, photos, length_mm, ends_px)
    elif square_mm:
        calibration, quality = calibrating.by_board(target.station, photos, lens or [], square_mm)
    file = target.write(calibration, overwrite=overwrite)
    frame = "{} x {}".format(*calibration.frame_px)
    typer.echo(f"{calibration.central_mm_per_px:.5g} mm a pixel in the middle of a {frame} frame.")
    typer.echo(f"{quality}\nStation: {source_name(file)}")


def _write_board(file: Path, square_mm: float | None, *, overwrite: bool) -> None:
    from linewatch.calibrating import board

    square_mm = square_mm or board.SQUARE_MM
    board.write_board(file, square_mm, overwrite=overwrite)
    columns = board.SQUARES[0]
    typer.echo(
        f"Board: {file}. Print it at 100%: {columns} squares must be {columns * square_mm:g} mm."
    )
    typer.echo("Lay it flat where the parts lie, take a photo with the line's camera, and run:")
    typer.echo(f"  linewatch calibrate PHOTO --square-mm {square_mm:g} --station FILE")


COMMANDS = [calibrate]
