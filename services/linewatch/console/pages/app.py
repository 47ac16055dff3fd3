"""The pages together, behind their guards."""

import hmac
import sqlite3
from pathlib import Path

from anyio import CapacityLimiter
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.staticfiles import StaticFiles

from linewatch.console.pages import downloads, incidents, live, login, pictures, stations, trends
from linewatch.console.pages.guard import Guard
from linewatch.console.pages.rendering import templates, warm_up
from linewatch.console.state import Console
from linewatch.errors import LinewatchError

MAX_FORM_BYTES = 16 * 1024
_SESSION_S = 30 * 86_400


def make_app(console: Console, password: str) -> FastAPI:
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.console, app.state.password = console, login.Password(password)
    app.state.picture_threads = CapacityLimiter(pictures.THREADS)
    app.include_router(login.router, dependencies=[Depends(login.our_form)])
    guards = [Depends(login.logged_in), Depends(login.our_form)]
    for module in (live, downloads, incidents, pictures, trends, stations):
        app.include_router(module.router, dependencies=guards)
    app.mount("/static", StaticFiles(directory=Path(__file__).parents[1] / "static"))
    for kind in (HTTPException, RequestValidationError, LinewatchError, sqlite3.DatabaseError):
        app.add_exception_handler(kind, _refuse)

    secret = console.history.database.secret
    app.add_middleware(
        SessionMiddleware,
        # A new password ends every session. Two consoles on one host keep their cookies apart.
        secret_key=hmac.digest(secret, b"key" + password.encode(), "sha256").hex(),
        session_cookie=f"linewatch-{hmac.digest(secret, b'name', 'sha256').hex()[:8]}",
        max_age=_SESSION_S,
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_FORM_BYTES)
    app.add_middleware(Guard, has_login=bool(password))
    warm_up()
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    status, message, headers = 400, str(error), None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        message = " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
    elif isinstance(error, sqlite3.DatabaseError):
        status, message = 503, f"The console cannot use its history: {error}."
    html = templates.get_template("refusal.html").render(message=message, status=status)
    return HTMLResponse(html, status, headers)
