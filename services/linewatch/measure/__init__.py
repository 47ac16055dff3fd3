"""The measure stage: from a frame's objects to its verdict and alarms."""

from linewatch.measure.judging import judge

__all__ = ["judge"]
