"""Accuracy of the `hulls` station on rendered frames that it was not trained on."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import typer

from linewatch import Inspector
from linewatch.boxes import corners, direction
from linewatch.pixels import resized
from linewatch_lab.evaluation.scoring import rates
from linewatch_lab.render import hulls, layout
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample
from linewatch_lab.study.heaps import LONG_FROM_PX, MM_PER_PX, alarmed_on, tally
from tests.drawing import draw

LONG_MM = (65, 65, 65, 75, 75, 100, 120, 150, 200, 400, 600, 1100)
CACHE = Path("build/accuracy")


def rendered(chance, count, long_px):
    """By the training renderer: any light and table, down to hulls that can barely be seen."""
    return hulls.render(chance, hulls.Heap(count, long_px=long_px)).labelled()


def drawn(chance, count, long_px):
    """By the tests' own drawing, which no model was trained on: well lit, on a mottled table."""
    shape, total = (2048, 2448), count + len(long_px)
    lengths = [*long_px, *chance.triangular(22.4, 28, 33.6, count)]
    sizes = lengths, chance.uniform(7.4, 8.6, total), chance.uniform(0, np.pi, total)
    boxes = np.column_stack([layout.heap(chance, shape, total), *sizes])
    margin = np.abs(direction(boxes[:, 4])) * boxes[:, 2:3] / 2 + 10
    boxes[:, :2] = np.clip(boxes[:, :2], margin, shape[::-1] - margin)
    boxes, ground = chance.permutation(boxes), chance.between(40, 90)
    image = draw(boxes, shape, ground, (ground * 1.5, ground * 1.5 + 100), chance.integers(2**30))
    image = (image * np.exp(chance.field(shape, 90) * 0.1)).clip(0, 255).astype(np.uint8)
    owner = np.zeros(shape, np.int32)
    for number, points in enumerate((corners(boxes) - 0.5).round().astype(np.int32), 1):
        cv2.fillConvexPoly(owner, points, number)
    seen = np.bincount(owner.ravel(), minlength=total + 1)[1:] / (boxes[:, 2:4] + 1).prod(axis=1)
    return Sample(image, boxes, np.zeros(total, int), seen).labelled()


def frame(seed, index, count, long_mm=(), scene=rendered):
    """A 2448 x 2048 JPEG, made once."""
    path = CACHE / scene.__name__ / f"{seed}-{index}-{count}-{len(long_mm)}.npz"
    if not path.exists():
        chance = Chance(seed, index, count, len(long_mm), 11)
        sample = scene(chance, count, tuple(mm / MM_PER_PX for mm in long_mm))
        jpeg = cv2.imencode(".jpg", sample.image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, jpeg, sample.boxes, sample.classes, sample.visible_share)
    jpeg, *labels = np.load(path).values()
    return Sample(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), *labels)


def alarmed_length_mm(inspection, truth):
    """The length of the longest alarmed object that lies on the true one, or None."""
    lengths_px = inspection.lengths_px[alarmed_on(inspection, truth)]
    return lengths_px.max() * MM_PER_PX if len(lengths_px) else None


def report(scene, frames, seed):
    inspector = Inspector("hulls", streams=2)

    def run(count, long_mm=(), repeats=frames, zoom=1):
        def one(index):
            sample = frame(seed, index, count, long_mm, scene)
            return sample, inspector.inspect(resized(sample.image, zoom))

        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(one, range(repeats)))

    measured = defaultdict(list)
    for sample, inspection in run(2000, LONG_MM):
        for truth in sample.boxes[sample.boxes[:, 2] > LONG_FROM_PX]:
            measured[round(truth[2] * MM_PER_PX)].append(alarmed_length_mm(inspection, truth))
    print("Long hulls among 2,000\n    mm  hulls  alarmed  mean error, mm")
    for mm, lengths in sorted(measured.items()):
        errors = [abs(length - mm) for length in lengths if length]
        print(f"{mm:6} {len(lengths):6} {len(errors) / len(lengths):8.1%} {np.mean(errors):8.1f}")

    print("\nClean heaps\n hulls  frames  alarmed     F1  count error: mean, worst")
    for count, repeats in [(n, frames // 6) for n in (1, 10, 50, 200, 1000)] + [(2000, frames)]:
        results = run(count, repeats=repeats)
        alarmed = sum(inspection.verdict != "pass" for _, inspection in results)
        errors = [abs(len(i.objects) / len(sample.boxes) - 1) for sample, i in results]
        score = np.mean([rates([tally(i.objects, sample)])["f1"] for sample, i in results])
        print(
            f"{count:6} {repeats:7} {alarmed:8} {score:6.3f}",
            f"{np.mean(errors):13.1%} {max(errors):7.1%}",
        )

    print("\nRight verdicts")
    few = frames // 6
    for zoom in (0.75, 1.5, 2):
        passed = sum(i.verdict == "pass" for _, i in run(2000, (), few, zoom))
        failed = sum(i.verdict == "fail" for _, i in run(2000, (100,), few, zoom))
        print(
            f"  at {zoom} times the size: {passed}/{few} clean, {failed}/{few} with one of 100 mm"
        )
    for name, count, long_mm in [("3 and one long", 3, (75,)), ("a third long", 200, (90,) * 100)]:
        print(f"  {name}: {sum(i.verdict == 'fail' for _, i in run(count, long_mm, few))}/{few}")


def main(frames: int = 60, seed: int = 3):
    for scene in (drawn, rendered):
        print(f"\n{scene.__doc__}\n")
        report(scene, frames, seed)


if __name__ == "__main__":
    typer.run(main)
