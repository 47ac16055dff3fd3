"""What passes from one stage to the next."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from linewatch.boxes import Floats, Indices, Mask
from linewatch.errors import LinewatchError, UnreadableError

if TYPE_CHECKING:
    from linewatch.station import Station

Verdict = Literal["pass", "fail", "unreadable"]
FaultKind = Literal["missing", "duplicate", "swapped", "upside_down", "foreign"]
AlarmKind = Literal["oversize", "unreadable", "count", "class", FaultKind]
TriggerKind = Literal["rate", "signal", "hardware", "settle"]
CameraFault = Literal["silent", "frozen", "covered", "defocused", "dropping", "refused"]

MAX_CAMERA_CHARACTERS = MAX_KEY_CHARACTERS = MAX_TAG_CHARACTERS = 200
MAX_TAGS = 32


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
    trigger: str | None = None


def frame_id(camera: str, idempotency_key: str) -> str:
    """The same for the same key. Without one it is random."""
    return digest(camera, idempotency_key) if idempotency_key else uuid.uuid4().hex


def check_tags(tags: Mapping[str, str]) -> None:
    if len(tags) > MAX_TAGS or any(len(t) > MAX_TAG_CHARACTERS for t in (*tags, *tags.values())):
        raise LinewatchError(f"The limit is {MAX_TAGS} tags of {MAX_TAG_CHARACTERS} characters.")


@dataclass(frozen=True)
class CameraEvent:
    """A camera's fault began at `onset`, or has ended if there is a `recovered_at`."""

    camera: str
    source: str
    station: str
    tags: Mapping[str, str]
    sequence: int
    cause: CameraFault
    message: str
    onset: datetime
    recovered_at: datetime | None = None
    dropped: int | None = None

    @property
    def alarm_id(self) -> str:
        return digest(self.camera, self.cause, self.onset.isoformat(timespec="milliseconds"))


@dataclass(frozen=True, eq=False)
class Objects:
    """The objects of one frame, a row each.

    `boxes` holds cx, cy, length, width and angle. `classes` indexes `names`. An object is `cut`
    when it runs over the frame's edge, so that its length is a lower bound. `rivals` has each
    one's second most likely class, and `rival_share` the detector's belief in that, if it says.
    """

    names: tuple[str, ...]
    boxes: Floats
    classes: Indices
    confidence: Floats
    cut: Mask
    rivals: Indices | None = None
    rival_share: Floats | None = None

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
        columns: dict[str, Any] = {
            name: column[rows]
            for name, column in vars(self).items()
            if isinstance(column, np.ndarray)
        }
        return replace(self, **columns)

    def with_rivals(self, class_shares: Floats) -> "Objects":
        """`class_shares` has a row for each object, which adds up to 1."""
        others = np.where(np.arange(len(self.names)) == self.classes[:, None], 0, class_shares)
        return replace(self, rivals=others.argmax(axis=1), rival_share=others.max(axis=1))

    @property
    def length_px(self) -> Floats:
        """Each box's longer side."""
        return self.boxes[:, 2]

    @property
    def width_px(self) -> Floats:
        """Each box's shorter side."""
        return self.boxes[:, 3]

    @property
    def labels(self) -> list[str]:
        """Each object's class, by name."""
        return [self.names[index] for index in self.classes.tolist()]

    def among(self, names: Iterable[str]) -> Mask:
        """Which objects are of one of these classes."""
        return np.isin(self.classes, [self.names.index(name) for name in names])

    def counts(self) -> dict[str, int]:
        """How many there are of each class."""
        totals = np.bincount(self.classes, minlength=len(self.names)).tolist()
        return dict(zip(self.names, totals, strict=True))

    def shifted(self, x_px: float, y_px: float) -> "Objects":
        """The same objects, moved right and down."""
        return replace(self, boxes=self.boxes + np.array([x_px, y_px, 0, 0, 0]))


@dataclass(frozen=True)
class Alarm:
    """One finding. `object` is a row of the inspection's objects, if it is about one."""

    id: str
    kind: AlarmKind
    message: str
    object: int | None = None
    value: float | None = None
    limit: float | None = None
    unit: str | None = None
    cause: str | None = None
    signature: int | None = None


@dataclass(frozen=True)
class Checkers:
    """The book paper's grades of a detection. Higher is better, but for `loss`."""

    quantity: int
    fitting: float
    iou: float
    loss: float
    vote: float


@dataclass(frozen=True, eq=False)
class Ladder:
    """How a book's folds, which are its inspection's objects, compare with its title.

    `outline` is the spine's corners, clockwise, with the title's positions counted from the first.
    `signatures` has each fold's number. `expected` has the box of each signature's mark.
    """

    outline: Floats
    signatures: tuple[int, ...]
    expected: Floats
    checkers: Checkers


@dataclass(frozen=True, eq=False)
class Inspection:
    """A judged frame. `lengths_px` are by the station's measure, and `limit_px` is their limit.

    `mm_per_px` holds in the middle of the frame. Along each object it is `stretches` times that.
    """

    frame: Frame
    station: str
    station_version: str
    model: str
    objects: Objects
    lengths_px: Floats
    limit_px: float | None
    mm_per_px: float | None
    alarms: tuple[Alarm, ...]
    ladder: Ladder | None = None
    stretches: Floats | float = 1

    @classmethod
    def of(
        cls, frame: Frame, station: "Station", objects: Objects, findings: Iterable[Alarm]
    ) -> "Inspection":
        """A finding's id need only tell it from the others of its kind in this frame."""
        alarms = (replace(f, id=digest(frame.id, station.version, f.kind, f.id)) for f in findings)
        measure = station.settings.measure
        origin = frame, station.settings.name, station.version, station.model
        lengths = objects.length_px, None, measure.central_mm_per_px
        stretches = measure.stretches(objects.boxes)
        return cls(*origin, objects, *lengths, tuple(alarms), stretches=stretches)

    @classmethod
    def unreadable(cls, frame: Frame, error: UnreadableError, station: "Station") -> "Inspection":
        finding = Alarm(error.cause, "unreadable", str(error), cause=error.cause)
        return cls.of(frame, station, Objects.none(station.settings.detect.classes), [finding])

    @property
    def verdict(self) -> Verdict:
        """`pass` without alarms, `unreadable` if the frame could not be judged, else `fail`."""
        if any(alarm.kind == "unreadable" for alarm in self.alarms):
            return "unreadable"
        return "fail" if self.alarms else "pass"

    @property
    def lengths_mm(self) -> Floats | None:
        """Each object's length, or None until the station is calibrated."""
        return self.lengths_px * self.stretches * self.mm_per_px if self.mm_per_px else None
