"""How the time to read and survey a data set grows, and whether planted copies are all found.

python -m tests.benchmarks.survey 2000 20000
"""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from linewatch_lab.dataset import read_dataset, survey
from tests.lab.sets import write
from tests.lab.test_survey import NOISE, files, scene

for count in map(int, sys.argv[1:]):
    with TemporaryDirectory() as name:
        planted = count // 10
        for seed in range(count - planted):
            image, owner = scene(seed)
            write(Path(name), files(f"train/{seed}", image, owner))
            if seed < planted:
                write(Path(name), files(f"val/{seed}", np.fliplr(image + NOISE), np.fliplr(owner)))
        began, cpu_began = time.perf_counter(), time.process_time()
        found = survey(read_dataset(Path(name)))
        wall_s, cpu_s = time.perf_counter() - began, time.process_time() - cpu_began
    right = sum(leak.item.path.name == leak.other.path.name for leak in found.leaks)
    print(
        f"{count:,} photos of 320 x 240 from one camera: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB. "
        f"Found {right} of {planted} copies, and {count - found.distinct_photos - right} others."
    )
