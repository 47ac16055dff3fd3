"""`linewatch bridge`."""

from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.service_options import with_settings
from linewatch.transport.settings import Settings


@with_settings("Installation", "Kafka", "gRPC")
def bridge(
    settings: Settings,
    file: Annotated[Path, typer.Argument(help="The gates, and how the PLC reaches them.")],
) -> None:
    """Give a PLC the verdict of each part, over MQTT and Modbus TCP."""
    from linewatch.bridge import service
    from linewatch.bridge.bridge_file import load_bridge

    service.serve(load_bridge(file), settings)


COMMANDS = [bridge]
