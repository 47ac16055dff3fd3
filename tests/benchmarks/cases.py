"""Each command at three sizes: the least, the usual, and about ten times that."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from linewatch.wording import counted
from tests.benchmarks import inputs
from tests.benchmarks.timing import LINEWATCH, cost_of

HULLS = "--station", "hulls"
API = "import sys, linewatch; assert len(linewatch.Inspector('hulls').inspect(sys.argv[1]).objects)"


class Series(NamedTuple):
    """`sizes` has a label, an amount of work and a key for `program`, which also gets an --out.

    Those after the second are compared with the first two.
    """

    name: str
    sizes: list[tuple[str, float, object]]
    program: Callable[..., list]


def counts(noun, *numbers):
    return [(counted(number, noun), number, number) for number in numbers]


def command(name, arguments):
    return lambda key, out: [LINEWATCH, name, *arguments(key), "--out", out]


def export(count, out):
    run = inputs.CACHE / f"run-{count}"
    if not (run / "report.html").exists():
        cost_of(LINEWATCH, "inspect", inputs.folder(count), *HULLS, "--out", run, "--overwrite")
    return [LINEWATCH, "export", run, "--out", out]


def inspect_files(count, _):
    """`export` reads what this leaves."""
    out = inputs.CACHE / f"run-{count}"
    return [LINEWATCH, "inspect", inputs.folder(count), *HULLS, "--out", out, "--overwrite"]


SMALL = "320 x 240, 1 object", 0.08, "small"
LARGE = "50 megapixels", 50, "50 megapixels"
PHOTOS = [
    SMALL,
    ("5 megapixels, 2,000 objects", 5, "usual"),
    LARGE,
    ("50 megapixels, 20,000 objects", 50, "20,000 objects"),
]
FILES, DATASETS = counts("file", 1, 1000, 10_000), counts("photo", 2, 2000, 20_000)

PARTS = {
    "help": [
        Series(
            "--help",
            [(name or "linewatch", 0, name) for name in ("", "inspect", "serve", "train")],
            lambda name, _: [LINEWATCH, *name.split(), "--help"],
        )
    ],
    "inspect": [
        Series("inspect", PHOTOS, command("inspect", lambda key: [inputs.photo(key), *HULLS])),
        Series("inspect, folder", FILES, inspect_files),
        Series(
            "inspect, video",
            counts("frame", 1, 100, 1000),
            command("inspect", lambda count: [inputs.video(count), *HULLS]),
        ),
    ],
    "python": [
        Series("Inspector", PHOTOS, lambda key, _: [sys.executable, "-c", API, inputs.photo(key)])
    ],
    "synth": [
        Series(
            "synth",
            counts("scene", 2, 20, 200),
            command("synth", lambda count: ["--scene", "workpieces", "--count", count]),
        )
    ],
    "check": [
        Series("check", DATASETS, lambda count, _: [LINEWATCH, "check", inputs.dataset(count)])
    ],
    "train": [
        Series(
            "train, shortest",
            DATASETS,
            command("train", lambda n: [inputs.dataset(n), "--network", "slim", "--minutes", 0.1]),
        )
    ],
    "evaluate": [
        Series("evaluate", DATASETS, command("evaluate", lambda n: [inputs.dataset(n), *HULLS]))
    ],
    "export": [Series("export", FILES, export)],
    "explain": [
        Series(
            "explain",
            [SMALL, ("1920 x 1080, 800 objects", 2, "1080p"), LARGE],
            command("explain", lambda key: [inputs.photo(key), *HULLS]),
        )
    ],
    "calibrate": [
        Series(
            "calibrate",
            [("0.5 megapixels", 0.5, 800), ("5 megapixels", 5, 2560), ("50 megapixels", 50, 8160)],
            command("calibrate", lambda width: [inputs.board(width), *HULLS, "--square-mm", 14]),
        )
    ],
    "adopt": [
        Series(
            "adopt",
            [
                (f"yolov8{s}, {m} M weights", m, f"yolov8{s}")
                for s, m in (("n", 3), ("s", 11), ("l", 44))
            ],
            command("adopt", lambda network: [inputs.yolo(network)]),
        )
    ],
    "teach": [
        Series(
            "teach",
            counts("photo", 3, 10, 100),
            command("teach", lambda n: [inputs.good_books(n)]),
        )
    ],
    "study": [
        Series("study", counts("frame", 1, 2, 6), command("study", lambda n: [inputs.study(n)]))
    ],
}
