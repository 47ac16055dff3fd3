"""The preprocess stage: crop, refuse what cannot be judged, and filter."""

from linewatch.boxes import Pixels
from linewatch.errors import UnreadableError
from linewatch.preprocess.filters import apply_steps
from linewatch.preprocess.readability import check_readable
from linewatch.station.settings import Preprocess, Region


def prepare(image: Pixels, settings: Preprocess) -> Pixels:
    """The picture that the detector sees. Raises `UnreadableError`."""
    if settings.frame_px:
        _check_size(image, *settings.frame_px)
    if settings.region:
        image = crop(image, settings.region)
    # Before the filters: equalisation would stretch a black frame's noise to full contrast.
    check_readable(image, settings)
    return apply_steps(image, settings.steps)


def _check_size(image: Pixels, width: int, height: int) -> None:
    """A crop, a binning and another camera look alike from here, and each has its own scale."""
    if image.shape[:2] != (height, width):
        sizes = f"{image.shape[1]} x {image.shape[0]}, and the station is calibrated for"
        raise UnreadableError("wrong size", f"the frame is {sizes} {width} x {height}")


def crop(image: Pixels, region: Region) -> Pixels:
    right, bottom = region.x_px + region.width_px, region.y_px + region.height_px
    height, width = image.shape[:2]
    if right > width or bottom > height:
        message = f"the region ends at {right} x {bottom}, outside this {width} x {height} frame"
        raise UnreadableError("too small", message)
    return image[region.y_px : bottom, region.x_px : right]
