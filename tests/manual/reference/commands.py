"""Commands, settings and exit codes, as Typer sees them."""

import inspect
import re
from dataclasses import fields
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer

from linewatch.cli import COULD_NOT_RUN, app
from linewatch.transport.settings import Settings, variable
from tests.manual.reference.markdown import code, line, table

COMMANDS = dict(sorted(typer.main.get_command(app).commands.items()))
_EXITS = re.compile(r"Exits with .*", re.DOTALL)
_VALUES = {int: "N", float: "X", Path: "PATH", list[Path]: "PATH"}
_OTHERS = {
    "GENICAM_GENTL64_PATH": "The folders in which GenICam producers are looked for.",
    "HF_HOME": "Where `train` keeps the pre-trained weights that it has fetched.",
    "HF_HUB_OFFLINE": "`1` stops `train` from fetching them, and `0` lets `study` do so.",
    "OTEL_*": "OpenTelemetry's sampling, headers and authority, with `--otlp-url`.",
}
_SETTINGS = {
    variable(name): setting
    for setting in fields(Settings)
    for name in (setting.name, f"{setting.name}_file")
}


def _link(name):
    return f"[`{name}`](#linewatch-{name})"


def _spelling(parameter):
    if parameter.param_type_name == "argument":
        word = (parameter.metavar or parameter.name.upper()).replace("[", "").replace("]", "")
        return word.removesuffix("...") + "..." * (parameter.nargs == -1)
    if parameter.is_flag:
        return " / ".join(parameter.opts + parameter.secondary_opts)
    kind = _VALUES.get(parameter.type_descriptor.annotation, "TEXT")
    return f"{parameter.opts[0]} {parameter.metavar or kind}"


def _default(parameter):
    if parameter.required:
        return "required"
    if isinstance(value := parameter.default, bool):
        return "on" if value else ""
    return "" if value in (None, "") else code(f"{value:g}" if isinstance(value, float) else value)


def _row(parameter):
    kind, meaning = parameter.type_descriptor.annotation, [parameter.help or ""]
    if get_origin(kind) is Literal:
        meaning.insert(0, f"One of {code(*get_args(kind))}.")
    for word, bound in (("least", parameter.min), ("most", parameter.max)):
        if bound is not None:
            meaning.append(f"At {word} {bound:,.12g}.")
    return [code(_spelling(parameter)), _default(parameter), " ".join(meaning)]


def _settings_taken(command):
    """A group's name stands for all of its settings."""
    taken = {_SETTINGS[p.envvar].name: p for p in command.params if p.envvar in _SETTINGS}
    words = []
    for group, members in _groups().items():
        present = [taken[each.name].opts[0] for each in members if each.name in taken]
        words += [group] if len(present) == len(members) else map(code, present)
    return f"It takes these [settings](#settings): {', '.join(words)}." if words else ""


def _groups():
    groups = {}
    for setting in fields(Settings):
        groups.setdefault(setting.metadata["group"], []).append(setting)
    return groups


def commands():
    yield "## Commands"
    yield "`linewatch --version` prints the version, and every command takes `-h` or `--help`."
    summaries = {name: inspect.cleandoc(each.help) for name, each in COMMANDS.items()}
    summaries = {name: _EXITS.sub("", text).split("\n\n") for name, text in summaries.items()}
    yield table(["Command", "Does"], [[_link(name), text[0]] for name, text in summaries.items()])
    for name, command in COMMANDS.items():
        yield f"### linewatch {name}"
        yield line(" ".join(summaries[name]))
        in_order = sorted(command.params, key=lambda each: each.param_type_name)
        if own := [each for each in in_order if each.envvar not in _SETTINGS]:
            yield table(["Argument", "Default", "Meaning"], map(_row, own))
        yield _settings_taken(command)


def exit_codes():
    yield "## Exit codes"
    yield (
        f"A command exits with 0 when it has done its job, and with {COULD_NOT_RUN} when it could "
        "not run. The reason is then on standard error. These commands also use 1:"
    )
    found = {name: _EXITS.search(command.help) for name, command in COMMANDS.items()}
    yield table(["Command", "Status"], [[_link(n), text[0]] for n, text in found.items() if text])


def settings():
    yield "## Settings"
    yield (
        "Each is a flag and a variable, and the flag wins. An unknown `LINEWATCH_*` variable is an "
        "error. A secret is never on the command line: its flag names a file."
    )
    options = {p.envvar: p for command in COMMANDS.values() for p in command.params if p.envvar}
    for group, members in _groups().items():
        rows = [
            [code(name), *_row(options[name])]
            for name, setting in _SETTINGS.items()
            if setting in members and name in options
        ]
        yield f"### {group} settings"
        yield table(["Variable", "Flag", "Default", "Meaning"], rows)
    yield "### Other programs' variables"
    yield table(["Variable", "Meaning"], [[code(name), text] for name, text in _OTHERS.items()])
