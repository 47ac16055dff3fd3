"""`linewatch schema`."""

import json
from typing import Annotated, Literal

import typer


def schema(
    record: Annotated[
        Literal["station", "cameras", "bridge", "result", "alarm", "incident"],
        typer.Argument(help="The kind of file or record."),
    ],
) -> None:
    """Print the JSON Schema of a file that you write, or of a record that we publish."""
    from pydantic import TypeAdapter

    from linewatch.bridge.bridge_file import BridgeFile
    from linewatch.capture.camera_file import CameraFile
    from linewatch.console.events import IncidentEvent
    from linewatch.published import AlarmEvent, Result
    from linewatch.station.settings import Settings

    shape = {
        "station": Settings,
        "cameras": CameraFile,
        "bridge": BridgeFile,
        "result": Result,
        "alarm": AlarmEvent,
        "incident": IncidentEvent,
    }[record]
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    typer.echo(json.dumps(dialect | TypeAdapter(shape).json_schema(), indent=2))


COMMANDS = [schema]
