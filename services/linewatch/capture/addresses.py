"""What a camera's source names, and how to show it without its password."""

import re
from typing import Literal
from urllib.parse import quote, unquote

SourceKind = Literal["stream", "usb", "genicam", "folder", "video"]

PASSWORD_MARK = "{password}"
_PREFIXES: dict[str, SourceKind] = {"usb:": "usb", "genicam:": "genicam", "watch:": "folder"}
_SCHEMES = ("rtsp", "rtsps", "http", "https")


def kind_of(source: str) -> SourceKind:
    """Anything that names no camera is taken for a file.

    >>> [kind_of(source) for source in ("RTSP://cam/1", "usb:0", "watch:in", "C:/a.mp4")]
    ['stream', 'usb', 'folder', 'video']
    """
    prefixed = (kind for prefix, kind in _PREFIXES.items() if source.startswith(prefix))
    # Mistyped URLs count too, so that no message about a missing file quotes a login.
    is_url = re.match(r"\s*[A-Za-z][\w+]+://|(?i:rtsp|http)s?:|[^/\\:]+:[^/\\]*@", source)
    return next(prefixed, "stream" if is_url else "video")


def check_url(source: str) -> None:
    scheme, login, rest = _parts(source)
    if scheme not in _SCHEMES:
        raise ValueError(f"a URL starts with {', '.join(f'{each}://' for each in _SCHEMES)}")
    if re.search(r"[/?#]", login):
        raise ValueError("in a URL's login, write / ? # as %2F %3F %23; after the host, @ as %40")
    place = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::([0-9]{1,5}))?([/?]\S*)?", rest)
    if not place or int(place[2] or 0) > 65535:
        raise ValueError(f"write the URL as {scheme}://USER:PASSWORD@HOST:PORT/PATH")


def without_secrets(url: str) -> str:
    """The login and all parameters go, since cameras take passwords in both.

    >>> without_secrets("rtsp://admin:p@ss@cam:554/live?token=1")
    'rtsp://cam:554/live'
    >>> without_secrets("rtsp://cam/user=admin&password=x")
    'rtsp://cam/user'
    """
    scheme, _, rest = _parts(url)
    return f"{scheme}://{re.split(r'[?#&=;]', rest)[0]}"


def with_password(url: str, password: str | None) -> str:
    """The URL to connect to.

    >>> with_password("rtsp://admin@cam/live", "p@ss/1"), with_password("http://a:b@c@d", None)
    ('rtsp://admin:p%40ss%2F1@cam/live', 'http://a:b%40c@d')
    >>> with_password("http://cam/video?pwd={password}", "a&b")
    'http://cam/video?pwd=a%26b'
    """
    scheme, login, rest = _parts(url)
    user, _, own = map(unquote, login.partition(":"))
    secret = quote(own if password is None else password, safe="")
    login = f"{quote(user, safe='')}:{secret}@" if login else ""
    return f"{scheme}://{login}{rest.replace(PASSWORD_MARK, secret)}"


def _parts(url: str) -> tuple[str, str, str]:
    scheme, _, after = url.partition("://")
    login, _, rest = after.rpartition("@")
    return scheme.lower(), login, rest
