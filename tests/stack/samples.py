"""Small frames and stations whose alarms do not depend on the models' weights."""

import json

import cv2
import numpy as np

from linewatch import stations

DEMO = stations.demo_frames("hulls")
# Every readable frame breaks this rule.
ALWAYS_FAILS = {"counts": [{"min": 1_000_000}]}


def crop(demo=0, left=300, top=300, side=256):
    image = cv2.imread(str(DEMO[demo]), cv2.IMREAD_GRAYSCALE)[top : top + side, left : left + side]
    return cv2.imencode(".jpg", image)[1].tobytes()


def black(side=64):
    return cv2.imencode(".png", np.zeros((side, side), np.uint8))[1].tobytes()


def station_file(folder, name, **sections):
    """A station with the hulls models, and no checks but those given."""
    from linewatch.station import load_station

    detect = load_station("hulls").settings.detect.model_dump(mode="json")
    detect |= {key: str(stations.FOLDER / "hulls" / detect[key]) for key in ("model", "tracer")}
    path = folder / f"station-{len(list(folder.glob('station-*')))}.yaml"
    path.write_text(json.dumps({"name": name, "detect": detect, **sections}))
    return path
