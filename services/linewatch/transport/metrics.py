"""The stages' metrics. No label holds a camera or a frame, so their number stays small."""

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
INCIDENTS_WAITING = Gauge("linewatch_incidents_waiting", "Not acknowledged, up to 1,000.")
