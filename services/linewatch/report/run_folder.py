"""The folder of one run. Memory does not grow with the number of frames."""

import json
import tempfile
from collections import Counter, deque
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from types import TracebackType
from typing import Self

from linewatch.boxes import Pixels
from linewatch.capture.files import OUTPUT_MARK
from linewatch.out_folder import claim
from linewatch.published import alarm_json, result_json
from linewatch.records import CameraEvent, Inspection, Verdict
from linewatch.report import pictures
from linewatch.report.page import frame_section, templates
from linewatch.station import Station

RESULTS, ALARMS, REPORT, PICTURES = (
    "results.jsonl",
    "alarms.jsonl",
    "report.html",
    "report-pictures",
)
# A passed frame is drawn if it is among the first so many of the run. All others always are.
PASSED_FRAMES_DRAWN = 500
# A frame takes 2 to 5 kB of a page, so that pages stay at a few megabytes.
FRAMES_A_PAGE = 1000
_PAGE_ORDER: tuple[Verdict, ...] = ("fail", "unreadable", "pass")


@dataclass(frozen=True)
class Entry:
    """All that is written for one frame, but for its pictures, which are on disk already."""

    inspection: Inspection
    result: bytes
    alarms: list[bytes]
    section: str


class RunFolder:
    """Call `prepare` from any thread, then `add` in order. Leaving writes the report."""

    def __init__(self, folder: Path, *, overwrite: bool = False) -> None:
        claim(folder, (RESULTS, ALARMS, REPORT, PICTURES), overwrite=overwrite)
        self.folder = folder
        self.verdicts: Counter[Verdict] = Counter()
        self.alarms = self.objects = 0
        self.camera_events: deque[CameraEvent] = deque(maxlen=200)
        self._undrawn = 0
        self._stations: dict[str, str] = {}
        self._files = ExitStack()

    def __enter__(self) -> Self:
        keep = self._files.enter_context
        self._results = keep((self.folder / RESULTS).open("xb"))
        self._alarms = keep((self.folder / ALARMS).open("xb"))
        self._sections = {
            verdict: keep(tempfile.TemporaryFile(dir=self.folder)) for verdict in _PAGE_ORDER
        }
        (self.folder / PICTURES).mkdir()
        (self.folder / PICTURES / OUTPUT_MARK).touch()
        return self

    def prepare(self, station: Station, inspection: Inspection, image: Pixels | None) -> Entry:
        if not inspection.alarms and inspection.frame.sequence >= PASSED_FRAMES_DRAWN:
            return Entry(inspection, result_json(inspection), [], "")
        overview = None
        if image is not None:
            overview = self._save(inspection.frame.id, pictures.overview(image, inspection))
        evidence = []
        for alarm in inspection.alarms:
            own = None if image is None else pictures.evidence(image, inspection, alarm)
            evidence.append(self._save(alarm.id, own) if own else overview)
        return Entry(
            inspection,
            result_json(inspection),
            [
                alarm_json(inspection, *pair)
                for pair in zip(inspection.alarms, evidence, strict=True)
            ],
            frame_section(inspection, station.settings.measure, overview, evidence),
        )

    def add(self, entry: Entry) -> None:
        # Alarms first: a result on disk means that its alarms are there too.
        self._alarms.writelines(line + b"\n" for line in entry.alarms)
        self._alarms.flush()
        self._results.write(entry.result + b"\n")
        self._results.flush()
        inspection = entry.inspection
        if entry.section:  # a line each
            self._sections[inspection.verdict].write(f"{json.dumps(entry.section)}\n".encode())
        self._stations[inspection.station] = inspection.station_version
        self._undrawn += not entry.section
        self.verdicts[inspection.verdict] += 1
        self.alarms += len(inspection.alarms)
        self.objects += len(inspection.objects)

    def add_camera_event(self, event: CameraEvent, line: bytes) -> None:
        self._alarms.write(line + b"\n")
        self._alarms.flush()
        self.camera_events.append(event)
        self.alarms += not event.recovered_at

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        with self._files:
            for spool in self._sections.values():
                spool.seek(0)
            sections = map(json.loads, chain(*self._sections.values()))
            count = -(-(self.verdicts.total() - self._undrawn) // FRAMES_A_PAGE)
            pages = [REPORT, *(f"{PICTURES}/page-{n}.html" for n in range(2, count + 1))]
            for page in pages:
                templates.get_template("report.html").stream(
                    run=self,
                    stations=self._stations,
                    sections=islice(sections, FRAMES_A_PAGE),
                    pages=pages,
                    page=page,
                    undrawn=self._undrawn,
                    stopped=error is not None,
                ).dump(str(self.folder / page), encoding="utf-8")

    def _save(self, name: str, jpeg: bytes) -> str:
        key = f"{PICTURES}/{name}.jpg"
        (self.folder / key).write_bytes(jpeg)
        return key
