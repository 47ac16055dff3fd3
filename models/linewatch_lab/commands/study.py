"""`linewatch study`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from linewatch.cli.options import Out
from linewatch_lab.commands.options import need_lab

_SHOWN_FIGURES = 3


def study(
    file: Annotated[Path, typer.Argument(help="A study file, as in models/recipes/studies.")],
    out: Out,
    data: Annotated[
        Path | None, typer.Option(metavar="DATASET", help="Use this data set, not the file's.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Run the file's smaller size.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Start afresh, and do not resume what is in --out.")
    ] = False,
) -> None:
    """Run a grid of experiments, and say what it shows. A stopped study resumes.

    Exits with 1 if a run failed.
    """
    need_lab()
    # Backbones come from the cache that `train` fills, and nothing is downloaded.
    os.environ.setdefault("HF_HUB_OFFLINE", "1")
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from linewatch_lab.study.answer import answer
    from linewatch_lab.study.file import read_study
    from linewatch_lab.study.grid import run_study
    from linewatch_lab.study.report import REPORT

    plan = read_study(file, quick=quick, data=data)
    typer.echo(f"{plan.question}\n{len(plan.cells) * plan.repeats} runs, into {out}")
    results = run_study(plan, out, typer.echo, overwrite=overwrite)
    headings, *rows = (row[: len(plan.axes) + _SHOWN_FIGURES] for row in results.table())
    table = Table(*headings, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)
    typer.echo("\n\n".join([*answer(results), f"Report: {out / REPORT}"]))
    if results.failures:
        raise typer.Exit(1)


COMMANDS = [study]
