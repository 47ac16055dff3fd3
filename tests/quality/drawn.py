"""Books as detect would report them, made straight from their marks' positions."""

from dataclasses import replace

import numpy as np

from linewatch import quality
from linewatch.boxes import direction
from linewatch.detect.books.objects import Spine, spine_objects
from linewatch.detect.books.outline import Sighting
from linewatch.records import Frame
from linewatch.spine_plane import moved_boxes, onto
from linewatch.station import load_station
from linewatch.station.settings import Quality

BOOKS = load_station("books")


def spine(positions, angle=0.0, *, on_top=True, mark_length=0.03, centre=(640, 640), taper=0.0):  # noqa: PLR0913
    positions = np.array(positions, float)[:: 1 if on_top else -1]
    count = len(positions)
    half = np.array([450, min(8 * count, 200)])
    flat = half * np.array([[-1, -1 - taper], [1, -1 + taper], [1, 1 - taper], [-1, 1 + taper]])
    outline = flat @ direction(np.array([angle, angle + np.pi / 2])) + centre
    folds = (np.arange(count) + 0.5) / count
    boxes = np.stack(np.broadcast_arrays(positions, folds, mark_length, 0.9 / count, 0), axis=1)
    marks = moved_boxes(onto((0, 0, 1, 1), outline), boxes[~np.isnan(positions)])
    return Spine(Sighting(outline, 1.0, False), folds, np.ones(count), marks, np.ones(len(marks)))


def objects(*spines):
    return spine_objects(list(spines), (1280, 1280))


def judged(title, *spines):
    settings = BOOKS.settings.model_copy(update={"quality": Quality(title=title)})
    return quality.judge(Frame("book"), objects(*spines), replace(BOOKS, settings=settings))


def named(inspection):
    return [(alarm.kind, alarm.signature) for alarm in inspection.alarms]
