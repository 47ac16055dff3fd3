"""Verdicts of `workpieces` on new rendered frames: `python -m tests.benchmarks.sorting [N]`."""

import sys
from collections import Counter

from linewatch import Inspector
from linewatch_lab.render import workpieces
from linewatch_lab.render.chance import Chance


def truth(sample):
    if len(sample.classes) != 1:
        return "two parts" if len(sample.classes) else "empty"
    return workpieces.CLASSES[sample.classes[0]] if sample.visible_share[0] > 0.999 else "cut"


def main(count):
    inspector, frames, passes, causes = Inspector("workpieces"), Counter(), Counter(), Counter()
    for index in range(count):
        sample = workpieces.random_frame(Chance(4244, index))
        kind, inspection = truth(sample), inspector.inspect(sample.image)
        frames[kind] += 1
        passes[kind] += inspection.verdict == "pass"
        if kind in {"drilled", "slotted"}:
            causes.update(alarm.cause or alarm.kind for alarm in inspection.alarms)
    for kind in sorted(frames):
        print(f"{kind:10} {passes[kind]:4} of {frames[kind]:4} pass")
    print("alarms on good parts:", dict(causes))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 600)
