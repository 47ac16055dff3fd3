"""The preprocess stage: crop, refuse what cannot be judged, and filter."""

from linewatch.boxes import Pixels
from linewatch.errors import UnreadableError
from linewatch.preprocess.filters import apply_steps
from linewatch.preprocess.readability import check_readable
from linewatch.station.settings import Preprocess, Region


def prepare(image: Pixels, settings: Preprocess) -> Pixels:
    """The picture that the detector sees. Raises `UnreadableError`."""
    if settings.region:
        image = _crop(image, settings.region)
    # Before the filters: equalisation would stretch a black frame's noise to full contrast.
    check_readable(image, settings)
    return apply_steps(image, settings.steps)


def _crop(image: Pixels, region: Region) -> Pixels:
    right, bottom = region.x_px + region.width_px, region.y_px + region.height_px
    height, width = image.shape[:2]
    if right > width or bottom > height:
        message = f"the region ends at {right} x {bottom}, outside this {width} x {height} frame"
        raise UnreadableError("too small", message)
    return image[region.y_px : bottom, region.x_px : right]
