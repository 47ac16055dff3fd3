"""Running stations over files, with a progress bar and a summary."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from linewatch.boxes import Pixels
from linewatch.capture.cameras import Cameras
from linewatch.capture.files import Listing, shots
from linewatch.compiling import Compiling
from linewatch.inspector import Inspector
from linewatch.records import Inspection
from linewatch.report.run_folder import REPORT, Entry, RunFolder
from linewatch.station import Station
from linewatch.wording import counted, printable, source_name

_FAULTS_PRINTED = 10


class Onlooker(Protocol):
    """The console, as a run sees it."""

    url: str

    def add(self, inspection: Inspection, result: bytes, image: Pixels | None) -> None: ...

    def add_event(self, event: bytes) -> None: ...

    def linger(self) -> None: ...


OpenConsole = Callable[[Cameras | None, Sequence[Station]], AbstractContextManager[Onlooker]]


@dataclass(frozen=True)
class Job:
    station: Compiling
    listing: Listing
    camera: str = "local"


class Run:
    """Where each judged frame goes: to the run's folder, the terminal, and the console if any."""

    def __init__(self, out: Path, onlooker: Onlooker | None, *, overwrite: bool) -> None:
        self.terminal = Console(markup=False, highlight=False, soft_wrap=True, emoji=False)
        self.folder, self.onlooker = RunFolder(out, overwrite=overwrite), onlooker
        self._started = time.perf_counter()
        if onlooker:
            self.terminal.print(f"Console: {onlooker.url}")

    @property
    def all_passed(self) -> bool:
        return not self.folder.alarms

    def prepare(
        self, station: Station, inspection: Inspection, image: Pixels | None
    ) -> tuple[Entry, Pixels | None]:
        """From any thread."""
        return self.folder.prepare(station, inspection, image), image if self.onlooker else None

    def add(self, entry: Entry, image: Pixels | None) -> None:
        self.folder.add(entry)
        if self.onlooker:
            self.onlooker.add(entry.inspection, entry.result, image)
        verdicts = self.folder.verdicts
        if entry.alarms and verdicts.total() - verdicts["pass"] <= _FAULTS_PRINTED:
            self._say_fault(entry.inspection)

    def say(self, heading: str, colour: str, line: str) -> None:
        self.terminal.print(
            Text.assemble((heading.upper(), f"bold {colour}"), " ", printable(line))
        )

    def sum_up(self, remark: str, *, linger: bool) -> None:
        folder, verdicts = self.folder, self.folder.verdicts
        self.terminal.print(
            f"{counted(verdicts.total(), 'frame')} in {time.perf_counter() - self._started:.1f} s: "
            f"{verdicts['pass']:,} passed, {verdicts['fail']:,} failed, "
            f"{verdicts['unreadable']:,} unreadable. "
            f"{counted(folder.objects, 'object')}, {counted(folder.alarms, 'alarm')}."
        )
        if remark:
            self.terminal.print(remark)
        self.terminal.print(f"Report: {source_name((folder.folder / REPORT).absolute())}")
        if self.onlooker and linger:
            self.terminal.print(f"The console stays at {self.onlooker.url} until Ctrl-C.")
            self.onlooker.linger()

    def _say_fault(self, inspection: Inspection) -> None:
        frame, (first, *others) = inspection.frame, inspection.alarms
        place = "" if frame.video_frame is None else f", frame {frame.video_frame}"
        more = f" (and {counted(len(others), 'more alarm')})" if others else ""
        colour = "red" if inspection.verdict == "fail" else "yellow"
        self.say(inspection.verdict, colour, f"{frame.source}{place}: {first.message}{more}")


def run(jobs: list[Job], out: Path, *, overwrite: bool, console: OpenConsole | None = None) -> bool:
    """Whether every frame passed."""
    # Before the folder is claimed, so that a faulty station costs no earlier run.
    inspectors = [Inspector(job.station) for job in jobs]
    stations = [inspector.station for inspector in inspectors]
    with console(None, stations) if console else nullcontext() as onlooker:
        this = Run(out, onlooker, overwrite=overwrite)
        columns, terminal = (*Progress.get_default_columns(), MofNCompleteColumn()), this.terminal
        progress = Progress(
            *columns, console=terminal, transient=True, disable=not terminal.is_terminal
        )
        with this.folder, progress:
            files = sum(len(job.listing.files) for job in jobs)
            has_video = any(job.listing.has_video for job in jobs)
            bar = progress.add_task("Inspecting", total=None if has_video else files)
            for job, inspector in zip(jobs, inspectors, strict=True):
                prepare = partial(this.prepare, inspector.station)
                for prepared in inspector.inspect_all(
                    shots(job.listing.files, job.camera), prepare
                ):
                    this.add(*prepared)
                    progress.advance(bar)
        skipped = sum(job.listing.skipped for job in jobs)
        remark = f"Skipped {counted(skipped, 'file')} of text, labels or system data."
        this.sum_up(remark if skipped else "", linger=True)
    return this.all_passed
