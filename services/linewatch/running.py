"""Running stations over files, with a progress bar and a summary."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from linewatch.capture.files import Listing, shots, source_name
from linewatch.inspector import Inspector
from linewatch.records import Inspection
from linewatch.report.run_folder import REPORT, RunFolder

_FAULTS_PRINTED = 10


@dataclass(frozen=True)
class Job:
    station: str
    listing: Listing
    mm_per_px: float | None = None
    camera: str = "local"


def run(jobs: list[Job], out: Path, *, overwrite: bool) -> bool:
    """Whether every frame passed."""
    console = Console(markup=False, highlight=False, soft_wrap=True, emoji=False)
    # Before the folder is claimed, so that a faulty station costs no earlier run.
    inspectors = [Inspector(job.station, mm_per_px=job.mm_per_px) for job in jobs]
    started = time.perf_counter()
    files = sum(len(job.listing.files) for job in jobs)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with RunFolder(out, overwrite=overwrite) as folder, progress:
        has_video = any(job.listing.has_video for job in jobs)
        bar = progress.add_task("Inspecting", total=None if has_video else files)
        for job, inspector in zip(jobs, inspectors, strict=True):
            prepare = partial(folder.prepare, inspector.station)
            for entry in inspector.inspect_all(shots(job.listing.files, job.camera), prepare):
                folder.add(entry)
                progress.advance(bar)
                faults = folder.verdicts.total() - folder.verdicts["pass"]
                if entry.alarms and faults <= _FAULTS_PRINTED:
                    console.print(_fault(entry.inspection))
    console.print(_summary(folder, time.perf_counter() - started))
    if skipped := sum(job.listing.skipped for job in jobs):
        console.print(f"Skipped {_counted(skipped, 'file')} of text, labels or system data.")
    console.print(f"Report: {source_name((out / REPORT).absolute())}")
    return folder.verdicts["pass"] == folder.verdicts.total()


def _fault(inspection: Inspection) -> Text:
    frame, (first, *others) = inspection.frame, inspection.alarms
    place = "" if frame.video_frame is None else f", frame {frame.video_frame}"
    more = f" (and {_counted(len(others), 'more alarm')})" if others else ""
    line = f" {frame.source}{place}: {first.message}{more}"
    colour = "red" if inspection.verdict == "fail" else "yellow"
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    return Text.assemble((inspection.verdict.upper(), f"bold {colour}"), printable)


def _summary(folder: RunFolder, seconds: float) -> str:
    verdicts = folder.verdicts
    return (
        f"{_counted(verdicts.total(), 'frame')} in {seconds:.1f} s: {verdicts['pass']:,} passed, "
        f"{verdicts['fail']:,} failed, {verdicts['unreadable']:,} unreadable. "
        f"{_counted(folder.objects, 'object')}, {_counted(folder.alarms, 'alarm')}."
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
