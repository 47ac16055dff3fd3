"""The measure stage: from a frame's objects to its verdict and alarms."""

from linewatch.measure.judging import judge, judge_unreadable

__all__ = ["judge", "judge_unreadable"]
