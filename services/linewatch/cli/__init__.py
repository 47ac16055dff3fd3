"""The `linewatch` command. Commands import what they need when they run, to start quickly."""

import os
import pkgutil
import sys
from importlib import import_module
from importlib.metadata import distribution, version
from typing import Annotated

import typer

from linewatch.cli import help_pages
from linewatch.errors import LinewatchError

COULD_NOT_RUN = 2

app = typer.Typer(
    help="Inspect camera frames from a production line, and raise alarms.",
    cls=help_pages.Group,
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"linewatch {version('linewatch')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _add_commands(package: str, panel: str | None) -> None:
    """Each module of the package lists its commands in COMMANDS."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        for function in getattr(import_module(f"{package}.{module.name}"), "COMMANDS", ()):
            app.command(cls=help_pages.Command, rich_help_panel=panel)(function)


_add_commands(__name__, None)
for entry in distribution("linewatch").entry_points.select(group="linewatch.commands"):
    _add_commands(entry.module, entry.name.capitalize())


def main() -> None:
    # Each failure is reported once, by us, with the file's name.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # Pydantic would read the metadata of every installed package, in search of plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    try:
        app()
    except (LinewatchError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(COULD_NOT_RUN)
    except Exception:  # noqa: BLE001  Python's own status of 1 would mean a failed frame.
        sys.excepthook(*sys.exc_info())
        sys.exit(COULD_NOT_RUN)
