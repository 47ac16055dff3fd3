"""The `genicam` package's simulator has no exposure, trigger or Bayer, so stand-ins play those."""

import multiprocessing
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import genicam
import numpy as np
import psutil
import pytest

from linewatch.capture.camera_file import Camera
from linewatch.capture.sources.genicam_driver import configure, fetching, pixels_from
from tests.cameras.fakes import camera, running
from tests.stack.local.processes import until

SIMULATOR = str(Path(genicam.__file__).with_name("viky.cti"))


def simulated(name, serial, **settings):
    keys = {"genicam": {"producer": SIMULATOR} | settings, "blind_after_s": None}
    return camera(f"genicam:{serial}", name=name, timeout_s=1.5, **keys)


def test_the_simulator_is_set_up_on_each_connect_and_survives_its_drivers_hang():
    keys = simulated("cam", "1", pixel_format="Mono8", features={"Width": 320})
    with running(keys) as (_, seen):
        assert seen.more_frames(2)[0].content.shape == (400, 320)
        (driver,) = multiprocessing.active_children()
        seen.events.clear()
        psutil.Process(driver.pid).suspend()
        seen.wait_for("+silent", "-silent")
        assert seen.more_frames()[0].content.shape == (400, 320)
    until(lambda: not multiprocessing.active_children(), "the drivers to end", 60)


def test_what_a_camera_cannot_do_is_named():
    wrong = simulated("lost", "99"), simulated("plain", "0", pixel_format="Mono12")
    with running(*wrong) as (rig, _):
        until(lambda: all(feed.trouble for feed in rig.feeds.values()), "both to fail", 60)
        assert "Those found: 0, 1" in rig.feeds["lost"].trouble
        assert rig.feeds["plain"].trouble == "PixelFormat cannot be Mono12. It offers RGBa8, Mono8"


def nodes():
    names = "ExposureAuto ExposureTime Gain TriggerSelector TriggerMode TriggerSource"
    return SimpleNamespace(**{name: SimpleNamespace(value=None) for name in names.split()})


@pytest.mark.parametrize(
    ("trigger", "mode", "source"),
    [("hardware", "On", "Line1"), ("signal", "On", "Software"), ("rate", "Off", None)],
)
def test_exposure_gain_and_trigger_are_set(trigger, mode, source):
    keys = camera("genicam:1", trigger=trigger, genicam={"exposure_us": 800, "gain_db": 0})
    configure(device := nodes(), Camera(**keys))
    values = [node.value for node in vars(device).values()]
    assert values == ["Off", 800, 0, "FrameStart", mode, source]


def test_a_triggered_cameras_torn_and_missing_frames_are_told():
    part = SimpleNamespace(data=np.zeros(400, np.uint8), data_format="Mono8", height=20, width=20)

    class Buffer(nullcontext):
        payload = SimpleNamespace(components=[part])

        def __init__(self, number):
            super().__init__()
            self.module = SimpleNamespace(frame_id=number)

    buffers, device = iter([Buffer(65531), None, Buffer(65535), Buffer(1)]), nodes()
    acquirer = SimpleNamespace(
        remote_device=SimpleNamespace(node_map=device), try_fetch=lambda timeout: next(buffers)
    )
    fetches = fetching(acquirer, Camera(**camera("genicam:1", trigger="hardware")))
    got = [next(fetches) for _ in range(4)]
    assert [(each.incomplete, each.lost) for each in got] == [(0, 0), (1, 0), (0, 2), (0, 0)]


def test_dark_mono12_is_not_stretched():
    data = np.tile(np.array([0, 400], np.uint16), 200)
    assert pixels_from(data, "Mono12", 20, 20)[0, :2].tolist() == [0, 25]


@pytest.mark.parametrize("pattern", ["RGGB", "GRBG", "GBRG", "BGGR"])
@pytest.mark.parametrize(("bits", "kind"), [(8, np.uint8), (12, np.uint16)])
def test_bayer_keeps_its_colours(pattern, bits, kind):
    colour = {"R": 200, "G": 100, "B": 30}
    cell = np.array([colour[letter] for letter in pattern]).reshape(2, 2) * (2**bits - 1) / 255
    data = np.tile(cell.round().astype(kind), (10, 12)).ravel()
    assert pixels_from(data, f"Bayer{pattern[:2]}{bits}", 20, 24)[9, 9].tolist() == [200, 100, 30]
