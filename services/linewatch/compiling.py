"""A station's models, compiled in the background. This module is light, so that it loads first."""

from concurrent.futures import ThreadPoolExecutor

from linewatch.detect.in_process import OpenVino
from linewatch.station import Station


class Compiling:
    """OpenVINO compiles without the GIL, so the caller can go on importing meanwhile."""

    def __init__(self, station: Station, streams: int = 1) -> None:
        self.station, self.streams = station, streams
        pool = ThreadPoolExecutor()
        self._detector = pool.submit(OpenVino, station.detector, streams)
        self._tracer = pool.submit(OpenVino, station.tracer, streams) if station.tracer else None
        pool.shutdown(wait=False)

    def backends(self) -> tuple[OpenVino, OpenVino | None]:
        """The detector and the tracer, once they are ready. Raises `LinewatchError`."""
        return self._detector.result(), self._tracer.result() if self._tracer else None
