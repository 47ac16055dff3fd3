"""What the workshop's commands share."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from linewatch.errors import LinewatchError

DatasetArgument = Annotated[
    Path,
    typer.Argument(metavar="DATASET", help="A YOLO, COCO or Pascal VOC data set: folder or file."),
]


def need_lab() -> None:
    if not all(find_spec(name) for name in ("torch", "ultralytics", "timm")):
        raise LinewatchError("This command needs the 'lab' extra: pip install '.[lab]'")
