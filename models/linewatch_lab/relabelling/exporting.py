"""What `linewatch export` does, from sources to summary."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from linewatch.errors import LinewatchError
from linewatch.out_folder import claim
from linewatch.transport.settings import Settings
from linewatch.wording import source_name
from linewatch_lab.relabelling.cases import choose
from linewatch_lab.relabelling.sources import from_services, from_source
from linewatch_lab.relabelling.writing import WRITTEN, is_as_written, write_set

_CVAT_FORMATS = {"oriented": "Oriented Bounding Boxes", "upright": "Detection"}


@dataclass(frozen=True)
class Wanted:
    sources: list[str]
    services: Settings | None
    station: str | None
    sure_from: float
    limit: int


def export_into(out: Path, wanted: Wanted, *, overwrite: bool) -> tuple[int, str]:
    """How many frames were written, and a summary. With none, `out` is left as it was."""
    taken = [name for name in WRITTEN if (out / name).exists()]
    if taken and not is_as_written(out):
        reason = "which may be people's work, so it is never replaced"
        raise LinewatchError(f"{out} holds {taken[0]}, {reason}. Choose another --out.")
    claim(out, () if overwrite else WRITTEN, overwrite=False)
    skipped = Counter[str]()
    with TemporaryDirectory(prefix=".export-", dir=out) as name:
        scratch = Path(name)
        offers = [from_source(source, scratch, skipped) for source in wanted.sources]
        if wanted.services:
            offers.append(from_services(wanted.services, skipped))
        cases = choose(chain(*offers), wanted.station, wanted.sure_from, wanted.limit, skipped)
        mark = write_set(scratch, cases, skipped)
        if mark["frames"]:
            claim(out, WRITTEN, overwrite=overwrite)
            for part in reversed(WRITTEN):  # the mark first, so that no labels are ever without it
                (scratch / part).replace(out / part)
    reasons = Counter(frame["reason"] for frame in mark["frames"])
    lines = [f"Exported: {_listed(reasons)}." if reasons else "No frame to export."]
    if +skipped:
        lines.append(f"Left out: {_listed(+skipped)}.")
    if reasons:
        lines += [
            "The labels are the model's own. Correct them before you train on them.",
            f"Data set: {source_name(out.absolute())}",
            f"  CVAT: import cvat.zip as 'Ultralytics YOLO {_CVAT_FORMATS[mark['boxes']]}'.",
            "  Label Studio: label-studio.xml is the interface, and label-studio.json the tasks.",
        ]
    return reasons.total(), "\n".join(lines)


def _listed(counts: Counter[str]) -> str:
    return "; ".join(f"{count:,} {what}" for what, count in counts.most_common())
