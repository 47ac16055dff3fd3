"""USB cameras, by number or by device: usb:0, usb:/dev/v4l/by-id/..."""

import time
from collections.abc import Generator
from functools import partial

import cv2

from linewatch.capture.camera_file import Camera
from linewatch.capture.grab import Arrivals, CameraError, Grab


def grabs(camera: Camera) -> Generator[Grab]:
    """OpenCV's drivers time each read out by themselves: Video4Linux's after 10 s."""
    name, arrivals = camera.device, Arrivals(time.monotonic())
    device = (
        cv2.VideoCapture(int(name)) if name.isdecimal() else cv2.VideoCapture(name, cv2.CAP_V4L2)
    )
    try:
        if not device.isOpened():
            raise CameraError("there is no such device, or it is in use, or we may not open it")
        if camera.size_px:  # a driver's own choice is mostly 640 x 480
            device.set(cv2.CAP_PROP_FRAME_WIDTH, camera.size_px[0])
            device.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.size_px[1])
        while True:
            began_s = time.monotonic()
            grabbed = device.grab()
            not_before_s = arrivals.not_before_s(time.monotonic() - began_s)
            if not grabbed or not (read := device.retrieve())[0]:
                raise CameraError("the device stopped sending")
            height, width = read[1].shape[:2]
            if camera.size_px and camera.size_px != (width, height):
                raise CameraError(f"it offers {width} x {height} pixels, not the size_px asked for")
            yield Grab(partial(cv2.cvtColor, read[1], cv2.COLOR_BGR2RGB), not_before_s)
    finally:
        device.release()
