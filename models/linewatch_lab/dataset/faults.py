"""What is wrong with a data set's files, gathered so that one run shows all of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from linewatch.wording import source_name
from linewatch_lab.dataset.labels import NoAreaError


@dataclass(frozen=True)
class Fault:
    """A `broken` label would teach or score something false, so it stops the work."""

    path: Path
    line: int | None
    reason: str
    broken: bool = True

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line else ""
        return f"{source_name(self.path)}{line}: {self.reason}"


@contextmanager
def noting(
    faults: list[Fault], path: Path, line: int | None = None, title: str = ""
) -> Iterator[None]:
    """Turn a ValueError into a fault at this place, and go on."""
    try:
        yield
    except NoAreaError as error:
        faults.append(Fault(path, line, f"{title}{error}, so it is left out", broken=False))
    except (ValueError, OverflowError) as error:
        faults.append(Fault(path, line, f"{title}{error}"))


def listed(things: Sequence[object], limit: int | None) -> list[str]:
    """An indented line each, as far as the limit."""
    lines = [f"  {thing}" for thing in things[:limit]]
    if more := len(things) - len(lines):
        lines.append(f"  and {more:,} more, which `linewatch check --all` lists")
    return lines
