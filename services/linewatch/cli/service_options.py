"""Gives a command the services' settings, as flags and LINEWATCH_* variables."""

import functools
import inspect
import logging
import os
import re
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from linewatch.bounded import read_secret
from linewatch.errors import LinewatchError, suggestion
from linewatch.transport.settings import Settings, flag, variable

Command = Callable[..., None]
_KEYWORD = inspect.Parameter.KEYWORD_ONLY
# Kubernetes sets such variables for each Service whose name starts with "linewatch".
_SERVICE_LINK = re.compile(r".*_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT|PORT_\d+_(TCP|UDP)\w*)")


def with_settings(
    *groups: str, also: tuple[str, ...] = (), but: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Replace the command's first parameter, a `Settings`, with the options of these groups."""
    chosen = [
        each
        for each in fields(Settings)
        if (each.metadata["group"] in groups or each.name in also) and each.name not in but
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(context: typer.Context, **given: Any) -> None:
            _refuse_unknown_variables()
            logging.basicConfig(format="%(message)s")
            logging.getLogger("kafka").setLevel(logging.CRITICAL)
            logging.getLogger("urllib3").setLevel(logging.ERROR)
            values = {each.name: _value(each, given.pop(_option(each))) for each in chosen}
            command(Settings(**values | _emptied(context, chosen)), **given)

        own = list(inspect.signature(command).parameters.values())[1:]
        own.append(inspect.Parameter("context", _KEYWORD, annotation=typer.Context))
        parameters = own + [_parameter(each) for each in chosen]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
        return wrapper

    return decorate


def _option(setting: Field[Any]) -> str:
    """A secret's flag names a file, since anyone on the machine can read a command line."""
    return f"{setting.name}_file" if setting.metadata["secret"] else setting.name


def _parameter(setting: Field[Any]) -> inspect.Parameter:
    name, text, kind, default = _option(setting), setting.metadata["help"], setting.type, None
    if setting.metadata["secret"]:
        kind, text = Path | None, f"{text} From this file, or from {variable(setting.name)}."
    else:
        default = setting.default
    option = typer.Option(
        flag(name),
        envvar=variable(name),
        help=text,
        rich_help_panel=f"{setting.metadata['group']} (also as LINEWATCH_* variables)",
        show_envvar=False,
    )
    return inspect.Parameter(name, _KEYWORD, default=default, annotation=Annotated[kind, option])


def _value(setting: Field[Any], given: Any) -> Any:
    if not setting.metadata["secret"]:
        return given
    if not given:
        return os.environ.get(variable(setting.name), "")
    try:
        secret = read_secret(given).strip()
    except OSError as error:
        reason = error.strerror
        raise LinewatchError(f"{flag(_option(setting))}: cannot read {given}: {reason}.") from None
    if not secret:
        raise LinewatchError(f"{flag(_option(setting))}: {given} is empty.")
    return secret


def _emptied(context: typer.Context, chosen: list[Field[Any]]) -> dict[str, Any]:
    """Typer takes an empty variable for an unset one, and would fall back to the default."""
    texts = [each.name for each in chosen if each.type is str]
    unset = [n for n in texts if getattr(context.get_parameter_source(n), "name", "") == "DEFAULT"]
    return {name: "" for name in unset if os.environ.get(variable(name)) == ""}


def _refuse_unknown_variables() -> None:
    """A misspelt one could leave TLS off in silence."""
    known = {variable(n).lower() for each in fields(Settings) for n in (each.name, _option(each))}
    for name in os.environ:
        ours = name.startswith("LINEWATCH_") and not _SERVICE_LINK.fullmatch(name)
        if ours and name.lower() not in known:
            hint = re.sub(r"linewatch_\w+", lambda m: m[0].upper(), suggestion(name, sorted(known)))
            raise LinewatchError(f"{name} is not a setting. {hint}")
