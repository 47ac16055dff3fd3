"""Help as plain text under headings. Rich's panels take a tenth of a second longer."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write(formatter, _parameters(self, ctx))


class Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Typer would first import pydantic, to validate options that will not be used.
        if len(args) == 2 and args[0] in self.commands and args[1] in ctx.help_option_names:
            self.commands[args[0]].make_context(args[0], args[1:], parent=ctx)  # shows it and exits
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands = [
            (_heading(command, "Commands"), (name, command.get_short_help_str(limit=200)))
            for name, command in self.commands.items()
        ]
        _write(formatter, [*_parameters(self, ctx), *commands])


def _parameters(command: TyperCommand | TyperGroup, ctx: Any) -> list[tuple[str, tuple[str, str]]]:
    parameters = sorted(command.get_params(ctx), key=lambda each: each.param_type_name)
    return [
        (_heading(each, f"{each.param_type_name.capitalize()}s"), row)
        for each in parameters
        if (row := each.get_help_record(ctx))
    ]


def _heading(item: object, otherwise: str) -> str:
    return getattr(item, "rich_help_panel", None) or otherwise


def _write(formatter: Any, rows: Iterable[tuple[str, tuple[str, str]]]) -> None:
    sections = defaultdict(list)
    for heading, row in rows:
        sections[heading].append(row)
    for heading, own in sections.items():
        with formatter.section(heading):
            formatter.write_dl(own)
