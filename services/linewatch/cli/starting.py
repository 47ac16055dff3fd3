"""The quickest way from the command line to the first frame."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from linewatch.capture.files import Listing
    from linewatch.running import Job

# Frames side by side waste no core on waiting for a layer's slowest thread, or for one that
# decodes. But each stream warms up by itself, and holds a frame's activations.
_FILES_A_STREAM, _MAX_STREAMS = 4, 4


@contextmanager
def starting_up() -> Iterator[None]:
    """What is imported here lasts as long as the process, so the collector need never visit it."""
    from linewatch.allocation import share_freed_memory

    # NumPy, SciPy and OpenCV each start a pool of spinning threads, for matrices we don't have.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_freed_memory()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def jobs_for(
    listings: "dict[str, Listing]", mm_per_px: float | None = None, camera: str = "local"
) -> "list[Job]":
    """A job for each station. The stages are imported while the models compile."""
    from linewatch.compiling import Compiling
    from linewatch.station import load_station

    compiling = [
        (Compiling(load_station(station, mm_per_px), _streams(listing)), listing)
        for station, listing in listings.items()
    ]
    from linewatch.running import Job

    return [Job(*pair, camera) for pair in compiling]


def _streams(listing: "Listing") -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    worthwhile = _MAX_STREAMS if listing.has_video else len(listing.files) // _FILES_A_STREAM
    return max(min(worthwhile, cores or 1, _MAX_STREAMS), 1)
