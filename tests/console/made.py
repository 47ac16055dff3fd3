"""Published results and alarms for the console to take, and a line that it can ask."""

import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from linewatch.capture.cameras import CameraState, UnknownCameraError
from linewatch.published import camera_event_json, result_json
from linewatch.records import Alarm, CameraEvent, Frame, Inspection, Objects, digest

NOW = datetime.now(UTC)


def result(long=(), *, lengths=(30.0,), alarms=(), version="v1", station="hulls", **frame):
    """`long` has the x of each oversize hull. `alarms` are further (kind, signature) pairs."""
    frame = Frame(**{"source": "a.jpg", "id": uuid.uuid4().hex} | frame)
    boxes = [(x, 50, 200, 8, 0) for x in long] + [(9, 9, length, 8, 0) for length in lengths]
    count = len(boxes)
    classes = (np.arange(count) < len(long)).astype(np.intp)
    columns = np.array(boxes, float).reshape(-1, 5), classes, np.ones(count), np.zeros(count, bool)
    objects = Objects(("normal", "long"), *columns)
    found = [Alarm("", "oversize", f"Long hull at {x}", index) for index, x in enumerate(long)]
    found += [Alarm("", kind, f"{kind} {number}", signature=number) for kind, number in alarms]
    named = tuple(replace(a, id=digest(frame.id, version, n)) for n, a in enumerate(found))
    origin = frame, station, version, "m"
    return result_json(Inspection(*origin, objects, objects.length_px, None, None, named))


def view(frames, start=NOW - timedelta(minutes=5), camera="table", first=0):
    """Results of a camera at 5 frames a second, from the long hulls in each frame."""
    return [
        result(
            long,
            camera=camera,
            trigger="rate",
            sequence=number,
            captured_at=start + timedelta(seconds=number / 5),
        )
        for number, long in enumerate(frames, first)
    ]


def camera_event(onset, recovered_at=None, camera="table"):
    message = "The camera is back" if recovered_at else "The camera is silent"
    source = "rtsp://10.0.0.5/live"
    event = CameraEvent(camera, source, "hulls", {}, 0, "silent", message, onset, recovered_at)
    return camera_event_json(event)


def events(history):
    """The incident events that waited to be published."""
    sent = []
    while history.publish(lambda _, batch: sent.extend(map(json.loads, batch))):
        pass
    return sent


class Cameras:
    """Stands in for capture, which tests/stack/test_console.py runs for real."""

    def __init__(self, **stations):
        self.by_name, self.pictures = {}, {}
        for name, station in stations.items():
            self.add(name, station)

    def add(self, name, station, **changes):
        state = CameraState(name, "usb:0", station, "rate", (), 5.0, 1, 0, NOW, {})
        self.by_name[name] = replace(state, **changes)

    def states(self):
        return list(self.by_name.values())

    def stations(self):
        return ["books", "hulls", "rods"]

    def switch(self, camera, station):
        if camera not in self.by_name:
            raise UnknownCameraError("There is no such camera here.")
        self.by_name[camera] = replace(self.by_name[camera], station=station)

    def picture(self, camera, max_side_px=0):
        return self.pictures.get(camera)
