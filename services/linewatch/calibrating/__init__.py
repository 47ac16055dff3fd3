"""From photos of a board, or of a known length, to millimetres in a station."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch.calibrating.corners import find_board
from linewatch.calibrating.from_board import from_board
from linewatch.calibrating.from_length import from_length
from linewatch.capture.decoding import pixels_of
from linewatch.capture.files import list_files
from linewatch.detect.finders import finder_for
from linewatch.detect.in_process import OpenVino
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.measure.lengths import lengths_px
from linewatch.pixels import grey
from linewatch.preprocess import prepare
from linewatch.station import Station
from linewatch.station.calibration import Calibration
from linewatch.wording import source_name

MAX_PHOTOS = 40


class _Photos:
    """Decodes photos as the station does, and holds them to one size."""

    def __init__(self, station: Station) -> None:
        self._settings = station.settings
        self._count = 0
        self.frame_px = (0, 0)

    def of(self, paths: list[Path]) -> Iterator[tuple[str, Pixels]]:
        if not paths:
            return
        listing = list_files(paths)
        self._count += len(listing.files)
        if listing.has_video or self._count > MAX_PHOTOS:
            raise LinewatchError(f"A calibration takes 1 to {MAX_PHOTOS} photos, and no video.")
        for path in listing.files:
            try:
                image = pixels_of(path, self._settings.capture)
            except UnreadableError as error:
                raise LinewatchError(f"{source_name(path)} is {error}.") from error
            size = image.shape[1], image.shape[0]
            if any(self.frame_px) and size != self.frame_px:
                sizes = "{} x {}, and the first photo {} x {}".format(*size, *self.frame_px)
                raise LinewatchError(f"{source_name(path)} is {sizes}. All must be of one camera.")
            self.frame_px = size
            yield source_name(path), image


def by_board(
    station: Station, flat: list[Path], held: list[Path], square_mm: float
) -> tuple[Calibration, str]:
    photos = _Photos(station)
    on_plane, elsewhere = (
        [find_board(source, grey(image)) for source, image in photos.of(paths)]
        for paths in (flat, held)
    )
    return from_board(
        on_plane, elsewhere, photos.frame_px, square_mm, station.settings.preprocess.region
    )


def by_length(
    station: Station, paths: list[Path], length_mm: float, ends_px: Floats | None
) -> tuple[Calibration, str]:
    """Between two points, or else the length of the objects that the station finds."""
    photos = _Photos(station)
    if ends_px is None:
        return from_length(_found_lengths(station, photos.of(paths)), length_mm, photos.frame_px)
    if sum(1 for _ in photos.of(paths)) > 1:
        raise LinewatchError("--ends are points of one photo, so give only that one.")
    if not ((ends_px >= 0) & (ends_px <= photos.frame_px)).all():
        raise LinewatchError(
            "--ends must lie in the photo, which is {} x {}.".format(*photos.frame_px)
        )
    return from_length(np.hypot(*np.diff(ends_px, axis=0).T), length_mm, photos.frame_px)


def _found_lengths(station: Station, photos: Iterator[tuple[str, Pixels]]) -> Floats:
    settings, tracer = station.settings, OpenVino(station.tracer) if station.tracer else None
    finder, lengths = finder_for(settings.detect, OpenVino(station.detector), tracer), []
    for source, image in photos:
        try:
            objects = finder.find(prepare(image, settings.preprocess), settings.detect.confidence)
        except UnreadableError as error:
            raise LinewatchError(f"{source} is unreadable: {error}.") from error
        if objects.cut.all():
            raise LinewatchError(f"The station finds no whole object in {source}. Give --ends.")
        lengths.append(lengths_px(objects[~objects.cut], settings.measure))
    return np.concatenate(lengths)
