"""Render the shipped stations' demo frames: `python -m linewatch_lab.render.demo`."""

from dataclasses import replace

import cv2

from linewatch.stations import FOLDER
from linewatch_lab.render import hulls, rods
from linewatch_lab.render.chance import Chance
from linewatch_lab.sample import Sample


def frames() -> dict[str, Sample]:
    heap = hulls.Heap(450, (1024, 1224), damaged_share=0.08)
    scrap = replace(heap, count=300, bulky=(hulls.WASTE, hulls.HEAD))
    return {
        "hulls/demo/1-clean.jpg": hulls.render(Chance(901), heap),
        "hulls/demo/2-long-hulls.jpg": hulls.render(
            Chance(901), replace(heap, long_px=(64, 130, 480))
        ),
        "hulls/demo/3-head-and-waste.jpg": hulls.render(Chance(901), scrap),
        "rods/demo/1-pellets.jpg": rods.render(Chance(905), (768, 1024), 9, 0, 0.02),
    }


if __name__ == "__main__":
    for name, sample in frames().items():
        (FOLDER / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(FOLDER / name), sample.image, [cv2.IMWRITE_JPEG_QUALITY, 85])
