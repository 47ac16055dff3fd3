import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from linewatch.detect import strips
from linewatch.detect.in_process import OpenVino, openvino
from linewatch.station import load_station

STRIP = np.zeros((1, strips.ROWS, strips.COLUMNS, 1), np.uint8)


def test_a_first_inference_runs_alone_and_later_ones_together(monkeypatch):
    """Two first ones at once can deadlock in OpenVINO's bindings."""
    backend, infer = OpenVino(load_station("hulls").tracer, streams=2), openvino.InferRequest.infer
    events, both = [], threading.Barrier(2, timeout=60)

    def watched(request, *arguments, **options):
        events.append("start")
        if "end" in events:
            both.wait()
        else:
            time.sleep(0.2)
        outputs = infer(request, *arguments, **options)
        events.append("end")
        return outputs

    monkeypatch.setattr(openvino.InferRequest, "infer", watched)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(backend.infer, [STRIP] * 3))
    assert events == ["start", "end", "start", "start", "end", "end"]
