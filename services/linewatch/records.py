"""What passes from one stage to the next."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from linewatch.boxes import Floats, Indices, Mask

Verdict = Literal["pass", "fail", "unreadable"]
AlarmKind = Literal["oversize", "unreadable", "count", "class"]


def digest(*parts: object) -> str:
    """An id that is the same whenever its parts are."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Frame:
    """Which picture this is. The pixels travel separately."""

    source: str
    camera: str = "local"
    sequence: int = 0
    video_frame: int | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    captured_at: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, eq=False)
class Objects:
    """The objects of one frame, a row each.

    `boxes` holds cx, cy, length, width and angle. `classes` indexes `names`. An object is `cut`
    when it runs over the frame's edge, so that its length is a lower bound.
    """

    names: tuple[str, ...]
    boxes: Floats
    classes: Indices
    confidence: Floats
    cut: Mask

    def __post_init__(self) -> None:
        shapes = [a.shape for a in (self.classes, self.confidence, self.cut)]
        if self.boxes.shape != (len(self), 5) or shapes != [(len(self),)] * 3:
            raise ValueError(f"Arrays of unequal shapes: {[self.boxes.shape, *shapes]}")

    @classmethod
    def none(cls, names: tuple[str, ...]) -> "Objects":
        return cls(names, np.empty((0, 5)), np.empty(0, np.intp), np.empty(0), np.empty(0, bool))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Mask | Indices) -> "Objects":
        columns = self.boxes[rows], self.classes[rows], self.confidence[rows], self.cut[rows]
        return Objects(self.names, *columns)

    @property
    def length_px(self) -> Floats:
        return self.boxes[:, 2]

    @property
    def width_px(self) -> Floats:
        return self.boxes[:, 3]

    @property
    def labels(self) -> list[str]:
        return [self.names[index] for index in self.classes.tolist()]

    def among(self, names: Iterable[str]) -> Mask:
        return np.isin(self.classes, [self.names.index(name) for name in names])

    def counts(self) -> dict[str, int]:
        """How many there are of each class."""
        totals = np.bincount(self.classes, minlength=len(self.names)).tolist()
        return dict(zip(self.names, totals, strict=True))

    def shifted(self, x_px: float, y_px: float) -> "Objects":
        return replace(self, boxes=self.boxes + np.array([x_px, y_px, 0, 0, 0]))


@dataclass(frozen=True)
class Alarm:
    id: str
    kind: AlarmKind
    message: str
    object: int | None = None
    value: float | None = None
    limit: float | None = None
    unit: str | None = None
    cause: str | None = None


@dataclass(frozen=True, eq=False)
class Inspection:
    """A judged frame. `lengths_px` are by the station's measure, and `limit_px` is their limit."""

    frame: Frame
    station: str
    station_version: str
    model: str
    objects: Objects
    lengths_px: Floats
    limit_px: float | None
    mm_per_px: float | None
    alarms: tuple[Alarm, ...]

    @property
    def verdict(self) -> Verdict:
        if any(alarm.kind == "unreadable" for alarm in self.alarms):
            return "unreadable"
        return "fail" if self.alarms else "pass"

    @property
    def lengths_mm(self) -> Floats | None:
        return self.lengths_px * self.mm_per_px if self.mm_per_px else None
