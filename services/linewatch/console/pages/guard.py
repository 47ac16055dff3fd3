"""What every request passes through, before and after its page."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from linewatch.console.access import is_loopback

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """With no login, a name that is not loopback's means that a web page has rebound its own.

    With a login, any name will do, since the cookie goes only to the name that set it.
    """

    def __init__(self, app: ASGIApp, *, has_login: bool) -> None:
        self._app, self._has_login = app, has_login

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked = Headers(scope=scope)
        encrypted = "https" in {scope["scheme"], asked.get("x-forwarded-proto")}

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if encrypted and "set-cookie" in headers:
                    headers["set-cookie"] += "; secure"
            await send(message)

        app = self._app
        if not self._has_login and not _names_loopback(asked.get("host", "")):
            advice = "Open it as localhost, or set LINEWATCH_CONSOLE_PASSWORD."
            app = PlainTextResponse(f"This console has no login. {advice}", 421)
        await app(scope, receive, sending)


def _names_loopback(host: str) -> bool:
    try:
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
