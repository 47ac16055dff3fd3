"""The Prometheus metrics. Only the cameras file names cameras, so labels stay few."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.18, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, 600)

FRAMES = Counter("linewatch_frames", "Frames that a service has finished with.", ["service"])
STAGE_SECONDS = Histogram(
    "linewatch_stage_seconds", "Time on one frame, with its I/O.", ["service"], buckets=_SECONDS
)
VERDICT_AGE = Histogram(
    "linewatch_verdict_age_seconds", "From capture to the result.", ["station"], buckets=_SECONDS
)
LAG = Gauge("linewatch_lag_frames", "Unfinished frames in this replica's partitions.", ["service"])
VERDICTS = Counter("linewatch_verdicts", "Results published.", ["station", "verdict"])
ALARMS = Counter("linewatch_alarms", "Alarms published.", ["station", "kind"])
DEAD_LETTERS = Counter("linewatch_dead_letters", "Messages given up on.", ["service"])
OUTAGES = Counter("linewatch_outages", "Attempts that a dependency failed.", ["dependency"])
REFUSALS = Counter("linewatch_refusals", "gRPC calls refused.", ["code"])

CAMERA_FAULT = Gauge("linewatch_camera_fault", "1 while the alarm is open.", ["camera", "cause"])
CAMERA_FRAMES = Counter("linewatch_camera_frames", "Frames taken to be inspected.", ["camera"])
CAMERA_DROPPED = Counter("linewatch_camera_dropped_frames", "Frames lost.", ["camera"])
SPOOL_FRAMES = Gauge("linewatch_spool_frames", "Frames that wait on disk.")
SPOOL_BYTES = Gauge("linewatch_spool_bytes", "Their size.")
SPOOL_LIMIT_BYTES = Gauge("linewatch_spool_limit_bytes", "The size past which frames are dropped.")
