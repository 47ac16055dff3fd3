"""Running every cell of a study, as often as it is repeated."""

import traceback
from collections.abc import Callable
from itertools import product
from pathlib import Path

from filelock import FileLock, Timeout

from linewatch.errors import LinewatchError
from linewatch.out_folder import claim
from linewatch_lab.study.bench import RUNS, Bench
from linewatch_lab.study.file import Study
from linewatch_lab.study.report import FILES, write_report
from linewatch_lab.study.results import Results, Run, number
from linewatch_lab.study.trial import OVERALL

_MARK = ".linewatch-study"


def run_study(study: Study, out: Path, say: Callable[[str], None], *, overwrite: bool) -> Results:
    """Run what is not yet finished in `out`, and write the report there."""
    if not (out / RUNS / _MARK).exists():
        # Any other folder of this name is not ours to fill, or to delete.
        if (out / RUNS).exists():
            raise LinewatchError(f"{out} holds '{RUNS}', but no study. Choose another --out.")
        claim(out, FILES, overwrite=overwrite)
        (out / RUNS).mkdir()
        (out / RUNS / _MARK).touch()
    try:
        with FileLock(out / ".lock", timeout=0):
            if overwrite:
                finished = tuple(path.name for path in (out / RUNS).iterdir() if path.is_dir())
                claim(out / RUNS, finished, overwrite=True)
            results = _run(study, Bench(out, say))
            write_report(results, out)
    except Timeout as error:
        raise LinewatchError(f"Another study is running in {out}.") from error
    return results


def _run(study: Study, bench: Bench) -> Results:
    """A whole repeat at a time. A run that fails, as for want of memory, does not stop the rest."""
    for cell in study.cells:
        cell.trial.check(bench)
    runs, failures = [], []
    planned = list(product(range(study.repeats), study.cells))
    for count, (repeat, cell) in enumerate(planned, 1):
        name, place = f"{cell}, repeat {repeat + 1}", cell.trial.place(bench, repeat)
        try:
            outcome = cell.trial.outcome(bench, repeat)
        except Exception as error:  # noqa: BLE001
            (place / "error.txt").write_text(traceback.format_exc(), encoding="utf-8")
            failures.append(f"{name}: {type(error).__name__}: {error} ({place / 'error.txt'})")
            bench.say(f"{count}/{len(planned)}  FAILED  {failures[-1]}")
            continue
        (place / "error.txt").unlink(missing_ok=True)
        runs.append(Run(cell.levels, repeat, outcome, place.relative_to(bench.folder)))
        score = outcome[OVERALL].get(study.score)
        shown = "none" if score is None else number(score)
        bench.say(f"{count}/{len(planned)}  {name}: {study.figures[study.score].title} {shown}")
    return Results(study, runs, failures)
