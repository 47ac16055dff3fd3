"""The cameras file: which cameras there are, and when each takes a frame."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from linewatch.bounded import read_secret
from linewatch.capture.addresses import (
    PASSWORD_MARK,
    SourceKind,
    check_url,
    kind_of,
    without_secrets,
)
from linewatch.capture.decoding import MAX_SIDE_PX, MIN_SIDE_PX
from linewatch.errors import LinewatchError
from linewatch.records import MAX_CAMERA_CHARACTERS, MAX_TAG_CHARACTERS, TriggerKind
from linewatch.station.section import Number, Positive, Section, Share, validated
from linewatch.station.settings import Preprocess, Region
from linewatch.station.yaml_file import read_mapping
from linewatch.wording import source_name

MAX_CAMERAS = 256
# Half of a frame's, which leaves room for those of a trigger.
MAX_CAMERA_TAGS = 16
_Side = Annotated[int, Field(ge=MIN_SIDE_PX, le=MAX_SIDE_PX)]
_Tag = Annotated[str, Field(max_length=MAX_TAG_CHARACTERS)]


class Trigger(Section):
    kind: TriggerKind = "rate"
    """`rate`: at a fixed rate. `signal`: when called. `hardware`: each frame that the camera
    sends by itself. `settle`: once for each object that arrives and comes to rest."""
    fps: Annotated[float, Field(ge=1e-6, le=1000)] | None = None
    """For `rate`. Default: 5 from a camera, and every frame from a video file."""
    region: Region | None = None
    """For `settle`: where the object comes to rest. Default: the whole frame."""
    still_frames: Annotated[int, Field(ge=1, le=1000)] = 2
    """For `settle`: how many frames in a row must show no motion."""
    min_share: Annotated[Share, Field(gt=0)] = 0.02
    """For `settle`: how much of the region an object covers, at least."""
    min_contrast: Annotated[float, Field(ge=0, le=10)] = 0.4
    """For `settle`: how far an object is from the belt's grey, as a share of the belt's own
    distance from black or white."""

    @model_validator(mode="before")
    @classmethod
    def _from_one_word(cls, keys: Any) -> Any:
        return {"kind": keys} if isinstance(keys, str) else keys

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        allowed = {
            "rate": {"fps"},
            "settle": {"region", "still_frames", "min_share", "min_contrast"},
        }
        if stray := self.model_fields_set - allowed.get(self.kind, set()) - {"kind"}:
            raise ValueError(f"a '{self.kind}' trigger takes no {', '.join(sorted(stray))}")
        return self


class GenICam(Section):
    """Set on each connect. What is left out stays as the camera has it."""

    producer: str | None = None
    """The vendor's .cti file. Default: all those in GENICAM_GENTL64_PATH."""
    pixel_format: str | None = None
    """Mono8, Mono12 or a Bayer format such as BayerRG8."""
    exposure_us: Positive | None = None
    """The exposure time, in microseconds."""
    gain_db: Number | None = None
    """The gain, in decibels."""
    trigger_line: str = "Line1"
    """The input of a `hardware` trigger."""
    features: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """Any others, by their GenICam names, in order."""


class Camera(Section):
    name: Annotated[str, Field(min_length=1, max_length=MAX_CAMERA_CHARACTERS)]
    """The `camera` of every result and alarm."""
    source: Annotated[str, Field(min_length=1, max_length=900, repr=False)]
    """rtsp://..., http://..., usb:0, genicam:SERIAL, watch:FOLDER, or a video file."""
    station: Annotated[str, Field(min_length=1)]
    """A published station's name. For `inspect`, a shipped station or a station file."""
    trigger: Trigger = Trigger()
    """When it takes a frame. One word, such as `signal`, stands for its `kind`."""
    tags: Annotated[dict[_Tag, _Tag], Field(max_length=MAX_CAMERA_TAGS)] = Field(
        default_factory=dict
    )
    """They reach every result and alarm of this camera."""
    password_env: str | None = None
    """The variable that holds the password of the URL's user, as in rtsp://admin@host/."""
    password_file: str | None = None
    """Or the file that holds it."""
    ca_file: str | None = None
    """The authority of an https or rtsps camera's certificate. Default: the system's."""
    size_px: tuple[_Side, _Side] | None = None
    """The width and height to ask of a USB camera."""
    latency_s: Annotated[float, Field(ge=0, le=10)] = 0
    """The least time from the lens to us. A signal waits so much longer for its picture."""
    timeout_s: Annotated[float, Field(ge=0.2, le=3600)] = 3
    """A camera that sends nothing for so long is silent."""
    frozen_after_s: Annotated[float, Field(ge=0.2)] | None = 2
    """A camera that repeats one picture, noise and all, for so long is frozen. Null: never."""
    blind_after_s: Positive | None = 2
    """A camera that is covered or defocused for so long raises an alarm. Null: never."""
    min_sharpness: Share = Preprocess().min_sharpness
    """A picture that is less sharp is defocused. A crisp one measures about 0.5."""
    max_idle_s: Positive | None = None
    """A camera that takes no frame for so long is silent too. Default: the line may stand."""
    genicam: GenICam = GenICam()
    """For a source such as genicam:SERIAL."""

    @model_validator(mode="after")
    def _keys_fit_the_source(self) -> Self:
        kind, is_secret = self.kind, self.password_env or self.password_file
        if kind == "stream":
            check_url(self.source)
            if is_secret and "@" not in self.source and PASSWORD_MARK not in self.source:
                raise ValueError(
                    f"a password needs a user, as in rtsp://admin@host/, or {PASSWORD_MARK}"
                )
        elif kind != "video" and not self.device:
            raise ValueError(
                "the source names nothing. Write usb:0, genicam:SERIAL or watch:FOLDER"
            )
        if self.size_px and kind != "usb":
            raise ValueError("size_px is for a USB camera")
        if self.password_env and self.password_file:
            raise ValueError("give either password_env or password_file")
        if is_secret and kind != "stream":
            raise ValueError("only an RTSP or HTTP source takes a password")
        if self.genicam != GenICam() and kind != "genicam":
            raise ValueError("genicam settings need a source such as genicam:SERIAL")
        if kind == "folder" and self.trigger not in (Trigger(), Trigger(kind="hardware")):
            raise ValueError("a watched folder takes no trigger: each file is a frame")
        if self.trigger.kind == "hardware" and kind not in {"genicam", "folder"}:
            raise ValueError("a hardware trigger needs a GenICam camera")
        return self

    @property
    def address(self) -> str:
        """The source as it may be shown."""
        return without_secrets(self.source) if self.kind == "stream" else source_name(self.source)

    @property
    def kind(self) -> SourceKind:
        return kind_of(self.source)

    @property
    def device(self) -> str:
        """What follows usb:, genicam: or watch:."""
        return self.source.partition(":")[2]

    def password(self) -> str | None:
        """Read anew for each connection, so that a changed secret needs no restart."""
        if self.password_env:
            if self.password_env not in os.environ:
                raise LinewatchError(f"Camera {self.name!r}: {self.password_env} is not set.")
            return os.environ[self.password_env]
        try:
            path = self.password_file
            return read_secret(Path(path)) if path else None
        except OSError as error:
            message = f"Camera {self.name!r}: cannot read {path}: {error.strerror}."
            raise LinewatchError(message) from None


class CameraFile(Section):
    model_config = ConfigDict(title="linewatch cameras")

    format_version: Literal[1] = 1
    """The version of this file's format."""
    cameras: Annotated[tuple[Camera, ...], Field(max_length=MAX_CAMERAS)]
    """Each needs a name of its own."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for name, count in Counter(camera.name for camera in self.cameras).items():
            if count > 1:
                raise ValueError(f"{count} cameras are named {name!r}")
        return self


def cameras_of(keys: dict[str, Any], origin: object) -> tuple[Camera, ...]:
    return validated(CameraFile, keys, f"{origin} is not valid", has_secrets=True).cameras


def load_cameras(path: Path) -> tuple[Camera, ...]:
    """Paths in the file are relative to it."""
    keys = read_mapping(path, has_secrets=True)
    return tuple(_beside(camera, path.parent) for camera in cameras_of(keys, path))


def _beside(camera: Camera, folder: Path) -> Camera:
    def placed(path: str | None) -> str | None:
        return path and str(folder / path)

    sources = {"video": placed(camera.source), "folder": f"watch:{placed(camera.device)}"}
    paths = {
        "source": sources.get(camera.kind, camera.source),
        "password_file": placed(camera.password_file),
        "ca_file": placed(camera.ca_file),
        "genicam": camera.genicam.model_copy(update={"producer": placed(camera.genicam.producer)}),
    }
    return camera.model_copy(update=paths)
