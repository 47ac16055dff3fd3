"""The login, and the token that shows a form to be ours."""

import base64
import hmac
import time
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from linewatch.console.access import MAX_PASSWORD_CHARACTERS
from linewatch.console.pages.rendering import page, redirect

WRONG_PASSWORDS_A_MINUTE = 10
router = APIRouter()


class Password:
    """Used only from the event loop."""

    def __init__(self, password: str) -> None:
        self.is_set, self._expected = bool(password), password.encode()
        self._failures: list[tuple[float, str]] = []

    def check(self, given: bytes, request: Request) -> bool:
        now, client = time.monotonic(), request.client.host if request.client else ""
        self._failures = [failure for failure in self._failures if failure[0] > now - 60]
        own = sum(who == client for _, who in self._failures)
        if own >= WRONG_PASSWORDS_A_MINUTE or len(self._failures) >= 10 * WRONG_PASSWORDS_A_MINUTE:
            message = "Too many wrong passwords. Try again in a minute."
            raise HTTPException(429, message, {"Retry-After": "60"})
        if not (right := hmac.compare_digest(given, self._expected)):
            self._failures.append((now, client))
        return right


async def logged_in(request: Request) -> None:
    """A script may give the password by HTTP basic authentication, with any user name."""
    password: Password = request.app.state.password
    if not password.is_set:
        return
    if "operator" in request.session:
        if request.session.get("day") != (day := int(time.time() // 86_400)):
            request.session["day"] = day  # renews the cookie, so that a wall display stays on
        return
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            if password.check(base64.b64decode(encoded).partition(b":")[2], request):
                return
        raise HTTPException(401, "Wrong password.")
    here = request.url.path + f"?{request.url.query}" * bool(request.url.query)
    to_login = redirect("/login", **{"to": here} if request.method == "GET" else {})
    raise HTTPException(303, "Log in first.", {"Location": to_login.headers["location"]})


async def our_form(request: Request) -> None:
    """Cookies are shared between ports, so the browser's word on the origin counts too."""
    if request.method == "GET":
        return
    form = await request.form(max_files=0, max_fields=16)
    given, expected = str(form.get("token", "")), request.session.get("token", "")
    origin, host = request.headers.get("origin"), request.headers.get("host")
    if site := request.headers.get("sec-fetch-site"):
        from_here = site == "same-origin"
    else:  # browsers send that header only over HTTPS and on loopback
        from_here = origin is None or origin.partition("://")[2] == host
    if not (from_here and expected and hmac.compare_digest(given.encode(), expected.encode())):
        raise HTTPException(403, "This form is out of date, or not ours. Reload it, and try again.")


@router.get("/login")
async def login_page(request: Request, to: Annotated[str, Query()] = "/") -> Response:
    if not request.app.state.password.is_set:
        return redirect(to)
    return page(request, "login.html", to=to, name="", wrong=False)


@router.post("/login")
async def log_in(
    request: Request,
    password: Annotated[str, Form(max_length=MAX_PASSWORD_CHARACTERS)] = "",
    name: Annotated[str, Form(max_length=60)] = "",
    to: Annotated[str, Form()] = "/",
) -> Response:
    if not request.app.state.password.check(password.encode(), request):
        return page(request, "login.html", 401, to=to, name=name, wrong=True)
    request.session.clear()
    request.session["operator"] = name.strip()
    return redirect(to)


@router.post("/logout")
async def log_out(request: Request) -> Response:
    request.session.clear()
    return redirect("/login")
