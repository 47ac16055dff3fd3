"""Times, counts and kinds, as an operator would say them."""

from dataclasses import dataclass
from datetime import tzinfo

from linewatch.console.history.incidents import Incident, moment

_KINDS = {"count": "Wrong count", "camera": "Camera fault"}
REVIEWS = {"new": "New", "acknowledged": "Acknowledged", "false": "False alarm"}
STATUSES = REVIEWS | {"ongoing": "Ongoing"}


def kind(name: str) -> str:
    return _KINDS.get(name, name.replace("_", " ").capitalize())


def headline(incident: Incident) -> str:
    """Such as "Oversize: 598 mm", or "Swapped, upside down"."""
    if incident.kinds == ["class"]:
        return incident.message
    kinds = ", ".join(map(kind, incident.kinds)).capitalize()
    return f"{kinds}: {incident.gist}" if incident.gist and not incident.kinds[1:] else kinds


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    """
    >>> [number(value) for value in (0.0123, 4.0, 35.26, 12345.6)]
    ['0.0123', '4', '35.3', '12,346']
    """
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(time_ms: float) -> str:
    """
    >>> [duration(seconds * 1000) for seconds in (-1, 59, 150, 7200, 200_000)]
    ['0 s', '59 s', '2 min', '2 h', '2 days']
    """
    seconds = max(int(time_ms // 1000), 0)
    for least_s, unit_s, unit in ((172_800, 86_400, "days"), (3600, 3600, "h"), (60, 60, "min")):
        if seconds >= least_s:
            return f"{seconds // unit_s} {unit}"
    return f"{seconds} s"


@dataclass(frozen=True)
class Clock:
    zone: tzinfo
    now_ms: int

    def written(self, time_ms: int, pattern: str) -> str:
        return moment(time_ms).astimezone(self.zone).strftime(pattern)

    def time(self, time_ms: int) -> str:
        """With its date, unless that is today."""
        today = self.written(time_ms, "%F") == self.written(self.now_ms, "%F")
        return self.written(time_ms, "%T" if today else "%F %T")

    def ago(self, time_ms: int) -> str:
        age_ms = self.now_ms - time_ms
        return "just now" if age_ms < 5000 else f"{duration(age_ms)} ago"
