"""Cameras on loopback, and a rig whose frames and events a test can read."""

import functools
import itertools
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np

from linewatch import demo_frames
from linewatch.capture.camera_file import cameras_of
from linewatch.capture.rig import Rig
from linewatch.capture.state import State
from tests.stack.local import fetch
from tests.stack.local.processes import Process, listens, until
from tests.stack.local.stack import free_port

PASSWORD = "s3cr@t:pw"
SIZE = 320, 240
_GSTREAMER = "base", "good", "ugly"


@functools.cache
def scene(size=SIZE):
    whole = cv2.imread(str(demo_frames("hulls")[0]), cv2.IMREAD_GRAYSCALE)
    return whole[300 : 300 + size[1], 300 : 300 + size[0]].copy()


def exposures(image, count=23, noise=2):
    """A still scene as a live sensor gives it."""
    chance = np.random.default_rng(0)
    noisy = image + chance.normal(0, noise, (count, *image.shape))
    return list(noisy.round().clip(0, 255).astype(np.uint8))


def jpeg(image):
    return cv2.imencode(".jpg", image)[1].tobytes()


def rtsp_camera(folder, size=SIZE, key_every=15):
    """Not yet started. Its URL has no password."""
    plugins = (f"gstreamer1.0-plugins-{name}" for name in _GSTREAMER)
    fetch.debian("gir1.2-gst-rtsp-server-1.0", "python3-gi", *plugins)
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(exposures(scene(size))):
        frame.tofile(folder / f"{number:02}.grey")
    port, script = free_port(), Path(__file__).with_name("rtsp_camera.py")
    command = ["/usr/bin/python3", "-I", script, port, PASSWORD, folder, *size, key_every]
    server = Process("rtsp", folder, command, lambda: listens(port), [port])
    return server, f"rtsp://admin@127.0.0.1:{port}/live"


class HttpCamera(ThreadingHTTPServer):
    """Motion JPEG at /video, and one picture at /snapshot.jpg. No two pictures are alike."""

    def __init__(self, image=None, fps=15, tls=None):
        super().__init__(("127.0.0.1", 0), _Pictures)
        self.url, self.fps, self.closed = f"http://127.0.0.1:{self.server_port}", fps, False
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            self.url = self.url.replace("http", "https")
        self.show(scene() if image is None else image)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def show(self, image, count=61):
        self.pictures = itertools.cycle([jpeg(each) for each in exposures(image, count)])

    def server_close(self):
        self.closed = True
        self.shutdown()
        super().server_close()


class _Pictures(BaseHTTPRequestHandler):
    def do_GET(self):
        camera, path = self.server, self.path.partition("?")[0]
        self.send_response(200 if path in {"/video", "/snapshot.jpg"} else 404)
        if path != "/video":
            picture = next(camera.pictures)
            self.send_header("Content-Type", "image/jpeg")
            self.send_header("Content-Length", str(len(picture)))
            self.end_headers()
            self.wfile.write(picture)
            return
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=cut")
        self.end_headers()
        with suppress(OSError):
            while not camera.closed:
                picture = next(camera.pictures)
                head = b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                self.wfile.write(head % len(picture) + picture + b"\r\n")
                time.sleep(1 / camera.fps - time.monotonic() % (1 / camera.fps))

    def log_message(self, *_):
        pass


class Recorder:
    """An outlet that keeps all that it gets."""

    def __init__(self):
        self.taken, self.events, self.room = [], [], True

    def has_room(self, camera):
        return self.room

    def take(self, taken):
        self.taken.append(taken)
        taken.done()

    def tell(self, event):
        self.events.append(event)

    def station_name(self, station):
        return station

    find_station = station_name

    def story(self, camera=None):
        ours = (event for event in self.events if camera in {None, event.camera})
        return [f"{'-' if event.recovered_at else '+'}{event.cause}" for event in ours]

    def wait_for(self, *story, camera=None):
        until(lambda: len(self.story(camera)) >= len(story), f"the events {story}", 60)
        assert self.story(camera)[: len(story)] == list(story)

    def more_frames(self, count=1):
        wanted = len(self.taken) + count
        until(lambda: len(self.taken) >= wanted, "frames", 60)
        return self.taken[wanted - count : wanted]


def camera(source, **keys):
    return {"name": "cam", "source": str(source), "station": "hulls"} | keys


@contextmanager
def running(*cameras, folder=None):
    state, recorder = State(folder), Recorder()
    rig = Rig(cameras_of({"cameras": cameras}, "The test"), state, recorder)
    rig.start()
    try:
        yield rig, recorder
    finally:
        rig.stop()
        state.close()


def spelt_time_s(picture):
    """The time that `rtsp_camera.py` wrote into a picture, by `time.monotonic`."""
    bits = picture[8, picture.shape[1] // 40 :: picture.shape[1] // 20, 0][:20] > 128
    stamp_ms, now_ms = int("".join(str(int(bit)) for bit in bits), 2), time.monotonic() * 1000
    return (now_ms - (now_ms + 1 - stamp_ms) % 2**20 + 1) / 1000
