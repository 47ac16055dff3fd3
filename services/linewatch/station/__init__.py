"""A station says how one kind of frame is inspected."""

from linewatch.station.loading import Station, load_station

__all__ = ["Station", "load_station"]
