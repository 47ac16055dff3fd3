"""Adopted, calibrated and doubting stations answer through the services as they do embedded."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from linewatch import Inspector, demo_frames
from linewatch.adopting import adopt
from linewatch.calibrating.target import Target
from linewatch.detect.finders import finder_for
from linewatch.published import result_json
from linewatch.station.settings import Calibration
from linewatch.transport.failures import patiently
from linewatch.transport.inference.backends import backends_for
from linewatch.transport.storage.catalogue import Catalogue
from tests.adopting.exports import exported, firing, picture
from tests.stack.line import frame


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
def test_triton_and_kserve_serve_an_adopted_model(servers, tmp_path):
    export = exported(firing("yolo26n-obb"), tmp_path, imgsz=192, nms=False, dynamic=True)
    inspector = Inspector(adopt(export, tmp_path, "adopted", overwrite=False)[0])
    station, expected = inspector.station, inspector.finder.find(picture())
    assert len(expected) > 20
    Catalogue(servers.store).publish(station)
    kserve = servers.service("model").start().wait()
    try:
        for server in "triton", "model":
            backend = backends_for(replace(servers.settings, inference=servers.address(server)))
            finder = finder_for(station.settings.detect, backend(station.detector), None)
            tries = iter(range(30))
            found = patiently(
                lambda f=finder: f.find(picture()), lambda t=tries: next(t, None) is None
            )
            assert found.labels == expected.labels
            np.testing.assert_allclose(found.boxes, expected.boxes, atol=0.05)
    finally:
        kserve.stop()


def test_doubts_and_millimetres_reach_the_last_stage(line, tmp_path):
    tilted = ((0.2, 0, 0), (0, 0.2, 0), (0, 0.0005, 1))
    calibration = Calibration(
        frame_px=(480, 360), centre_px=(240, 180), distortion=(-0.1, 0, 0, 0, 0), to_mm=tilted
    )
    file = Target("workpieces", tmp_path).write(calibration, overwrite=False)
    # Every part is now torn, which only its rival class can tell the measure stage.
    file.write_text(file.read_text().replace("max_rival_share: 0.03", "max_rival_share: 0"))
    line.publish(file)
    inspector, causes = Inspector(file), set()
    small = cv2.imencode(".png", picture())[1].tobytes()
    for image in [small, *(p.read_bytes() for p in demo_frames("workpieces"))]:
        served = json.loads(line.client().inspect(frame("workpieces", image)).result_json)
        embedded = json.loads(result_json(inspector.inspect(image)))
        assert [a["cause"] for a in served["alarms"]] == [a["cause"] for a in embedded["alarms"]]
        lengths_mm = [each["length_mm"] for each in embedded["objects"]]
        assert [each["length_mm"] for each in served["objects"]] == pytest.approx(
            lengths_mm, abs=0.1
        )
        assert all(lengths_mm)
        causes |= {alarm["cause"] for alarm in served["alarms"]}
    assert causes >= {"wrong size", "torn", "cut", "forbidden"}
