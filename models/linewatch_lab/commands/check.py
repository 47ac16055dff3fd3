"""`linewatch check`."""

from typing import Annotated

import typer

from linewatch_lab.commands.options import DatasetArgument


def check(
    dataset: DatasetArgument,
    every: Annotated[
        bool, typer.Option("--all", help="List every file, not the first 20 of a kind.")
    ] = False,
) -> None:
    """Report a data set's class balance, object sizes, broken labels and near-duplicates.

    Exits with 1 if a label or photo is broken, and 2 if it could not run.
    """
    from linewatch_lab.dataset import survey
    from linewatch_lab.dataset.reading import read_despite_faults
    from linewatch_lab.dataset.survey_text import survey_lines

    found = survey(read_despite_faults(dataset))
    typer.echo("\n".join(survey_lines(found, None if every else 20)))
    raise typer.Exit(1 if any(fault.broken for fault in found.dataset.faults) else 0)


COMMANDS = [check]
