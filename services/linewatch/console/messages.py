"""Results and camera alarms, as far as the console reads them. Other keys are let through."""

import hashlib
from collections import Counter
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    model_validator,
    with_config,
)

from linewatch.published import ObjectRecord
from linewatch.records import Verdict

# More faults of one sort than this in a frame open no further incident.
MAX_TOLD_APART = 16
Count = Annotated[int, Field(ge=0, lt=2**64)]


def short_hash(*parts: object) -> int:
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


@with_config(ConfigDict(allow_inf_nan=False))
class Found(ObjectRecord):
    """With finite numbers only, since they are drawn and summed."""


class Finding(BaseModel):
    id: str
    kind: Annotated[str, Field(pattern=r"^\w{1,40}$")]
    message: str
    object: Count | None = None
    signature: Annotated[int, Field(ge=1, le=1000)] | None = None
    cause: str | None = None
    value: float | None = None
    unit: str | None = None

    @property
    def gist(self) -> str:
        """What a headline adds to the kind."""
        if self.cause:
            return self.cause
        if self.signature:
            return f"signature {self.signature}"
        if self.value is None:
            return ""
        return (
            f"{self.value:,.{0 if self.value >= 100 or self.unit == 'objects' else 1}f} {self.unit}"
        )


def _showable(time: datetime) -> datetime:
    """In every zone. A camera with no clock may say year 1, and its alarms must still be heard."""
    return min(max(time, datetime(1, 1, 3, tzinfo=UTC)), datetime(9999, 1, 1, tzinfo=UTC))


class Origin(BaseModel):
    source: str
    camera: str
    station: str
    station_version: str
    captured_at: Annotated[AwareDatetime, AfterValidator(_showable)]
    tags: dict[str, str] = {}

    @property
    def captured_ms(self) -> int:
        return round(self.captured_at.timestamp() * 1000)


class CameraAlarm(Finding, Origin):
    recovers: str | None = None


class AlarmEvent(BaseModel):
    data: CameraAlarm


class Book(BaseModel):
    signatures: list[int]


class Result(Origin):
    id: str
    verdict: Verdict
    sequence: Count
    video_frame: Count | None = None
    trigger: str | None = None
    alarms: list[Finding]
    objects: list[Found]
    book: Book | None = None

    @model_validator(mode="after")
    def _alarms_name_objects(self) -> Self:
        if any((alarm.object or 0) >= len(self.objects) for alarm in self.pointing):
            raise ValueError("an alarm names an object that is not there")
        return self

    @property
    def pointing(self) -> list[Finding]:
        return [alarm for alarm in self.alarms if alarm.object is not None]

    @cached_property
    def opinion(self) -> int:
        """The same for a redelivered result, and another for a replay that judges anew."""
        return short_hash(self.id, self.station_version, [alarm.id for alarm in self.alarms])

    @cached_property
    def stream(self) -> int | None:
        """Which continuous view this frame is of. None if it is a part or a file by itself."""
        if self.trigger == "rate":
            return short_hash(self.camera, self.station_version)
        if self.trigger is None and self.video_frame is not None:
            return short_hash(self.camera, self.station_version, self.source)
        return None

    @property
    def number(self) -> int:
        return (self.sequence if self.video_frame is None else self.video_frame) % 2**62

    @property
    def place(self) -> int:
        """Orders a stream's frames. Numbers alone would not, since they can start again."""
        return self.captured_ms * 1000 + self.number % 1000

    @cached_property
    def faults(self) -> dict[str, Finding]:
        """The alarms, by names that hold from frame to frame, such as the second `oversize`."""
        seen: Counter[str] = Counter()
        named = {}
        for alarm in self.alarms:
            sort = f"{alarm.kind}/{alarm.signature or ''}"
            seen[sort] += 1
            if seen[sort] <= MAX_TOLD_APART:
                named[f"{sort}/{seen[sort]}"] = alarm
        return named

    def centre(self, alarm: Finding) -> tuple[float, float] | tuple[None, None]:
        if alarm.object is None:
            return None, None
        return self.objects[alarm.object]["cx"], self.objects[alarm.object]["cy"]
