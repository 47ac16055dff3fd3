"""Times every feature through every interface. Name parts to run only those."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.cases import PARTS
from tests.benchmarks.timing import cost_of

# These start their own servers or peers, and print their own figures.
MODULES = {
    "hulls": [["speed"]],
    "books": [["books_speed"]],
    "services": [["services"]],
    "console": [["console", "--results", "100000", "--alarms", "8"]],
    "cameras": [["cameras", "faults", "--count", "1"], ["cameras", "conveyor", "--count", "6"]],
    "bridge": [["bridge", "--books", "50"]],
}
# Smaller differences between two runs are noise.
NOISE = {"cpu_s": 0.3, "peak_mb": 30}
TOLERANCE = 1.5
ROW = "| {:15} | {:29} | {:>7} | {:>7} | {:>7} | {:34} |"


def growth(works, costs):
    """Of the last, beyond what the least costs, in multiples of the usual."""
    (least, usual, *_, last), faster, shown = works, [], []
    work = (last - least) / (usual - least)
    for key, noise in NOISE.items():
        least, usual, *_, last = (getattr(cost, key) for cost in costs)
        shown.append(max(last - least, 0) / max(usual - least, noise))
        faster += [key] if shown[-1] > TOLERANCE * work else []
    verdict = f"FASTER in {' and '.join(faster)}" if faster else "no faster"
    return "{:.0f}, {:.1f}, {:.1f}: {}".format(work, *shown, verdict)


def measure(series, sizes):
    works, costs = [], []
    for label, work, key in series.sizes[:sizes]:
        with tempfile.TemporaryDirectory() as scratch:
            cost = cost_of(*series.program(key, Path(scratch, "out")))
        works.append(work)
        costs.append(cost)
        grown = growth(works, costs) if len(works) > 2 and work else ""
        figures = f"{cost.wall_s:.2f}", f"{cost.cpu_s:.2f}", f"{cost.peak_mb:,.0f}"
        print(ROW.format(series.name, label, *figures, grown), flush=True)


def main():
    names = [*PARTS, *MODULES]
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(names))
    parser.add_argument("--sizes", type=int, help="only so many sizes of each command")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(names):
        parser.error(f"no part is called {', '.join(unknown)}")
    chosen, failed, started = options.parts or names, [], time.monotonic()
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}. One run each.\n")
    if tabled := [name for name in chosen if name in PARTS]:
        print(ROW.format("", "input", "s", "CPU s", "peak MB", "growth of work, CPU, memory"))
        print(ROW.format("---", "---", "---:", "---:", "---:", "---"))
    for series in (each for name in tabled for each in PARTS[name]):
        try:
            measure(series, options.sizes)
        except RuntimeError as error:
            print(error, file=sys.stderr)
            failed.append(series.name)
    for module, *arguments in (each for name in chosen for each in MODULES.get(name, ())):
        print(f"\n## {' '.join([module, *arguments])}\n", flush=True)
        if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{module}", *arguments]):
            failed.append(module)
    print(f"\nIn {(time.monotonic() - started) / 60:.1f} minutes.")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
