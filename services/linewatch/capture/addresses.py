"""What a camera's source names, and how to show it without its password."""

import re
from typing import Literal

SourceKind = Literal["stream", "usb", "genicam", "folder", "video"]

_PREFIXES: dict[str, SourceKind] = {"usb:": "usb", "genicam:": "genicam", "watch:": "folder"}
_SCHEMES = ("rtsp", "rtsps", "http", "https")


def kind_of(source: str) -> SourceKind:
    """
    >>> [kind_of(source) for source in ("RTSP://cam/1", "usb:0", "watch:in", "a.mp4")]
    ['stream', 'usb', 'folder', 'video']
    """
    if url := re.match(r"([A-Za-z][A-Za-z0-9+]+)://", source):
        if url[1].lower() not in _SCHEMES:
            raise ValueError(f"a URL must start with one of {', '.join(_SCHEMES)}, not {url[1]}")
        return "stream"
    return next((kind for prefix, kind in _PREFIXES.items() if source.startswith(prefix)), "video")


def without_secrets(source: str) -> str:
    """The login and the query go, since cameras take passwords in both.

    >>> without_secrets("rtsp://admin:p@ss/word@cam:554/live?token=1")
    'rtsp://cam:554/live'
    """
    scheme, separator, rest = source.partition("://")
    return scheme + separator + re.split(r"[?#]", rest.rpartition("@")[2])[0]
