"""`linewatch schema`."""

import json
from typing import Literal

import typer


def schema(record: Literal["station", "cameras", "result", "alarm"]) -> None:
    """Print the JSON Schema of a station file, a cameras file, a result or an alarm."""
    from pydantic import TypeAdapter

    from linewatch.capture.camera_file import CameraFile
    from linewatch.published import AlarmEvent, Result
    from linewatch.station.settings import Settings

    shape = {"station": Settings, "cameras": CameraFile, "result": Result, "alarm": AlarmEvent}[
        record
    ]
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    typer.echo(json.dumps(dialect | TypeAdapter(shape).json_schema(), indent=2))


COMMANDS = [schema]
