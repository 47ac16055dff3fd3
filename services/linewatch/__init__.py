"""Visual inspection for production lines.

>>> from linewatch import Inspector, demo_frames
>>> Inspector("hulls").inspect(demo_frames("hulls")[0]).verdict
'pass'
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from linewatch.errors import LinewatchError
    from linewatch.inspector import Inspector
    from linewatch.records import Alarm, Inspection, Objects
    from linewatch.stations import demo_frames

__all__ = ["Alarm", "Inspection", "Inspector", "LinewatchError", "Objects", "demo_frames"]

_HOMES = {"Inspector": "inspector", "LinewatchError": "errors", "demo_frames": "stations"}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `linewatch --help` loads neither NumPy nor OpenVINO.
    if name not in __all__:
        raise AttributeError(f"module 'linewatch' has no attribute {name!r}")
    return getattr(import_module(f"linewatch.{_HOMES.get(name, 'records')}"), name)
