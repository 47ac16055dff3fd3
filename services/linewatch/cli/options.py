"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

StationOption = Annotated[
    str,
    typer.Option(metavar="NAME|FILE", help="A shipped station, such as hulls, or a station file."),
]
Out = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to write to.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier run in --out.")]
