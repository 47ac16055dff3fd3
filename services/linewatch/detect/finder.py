"""Finding a picture's objects, at the scale where the detector sees them best."""

from dataclasses import replace

import numpy as np

from linewatch.boxes import Pixels, canonical, clipped, scaled
from linewatch.detect.backend import Backend
from linewatch.detect.candidates import Candidates, propose
from linewatch.detect.chains import join_long_objects
from linewatch.detect.edges import end_at_edge
from linewatch.detect.likeness import doubt_odd_ones
from linewatch.detect.opacity import drop_transparent
from linewatch.detect.suppression import suppress
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.pixels import grey, resized, working_scale
from linewatch.records import Objects
from linewatch.station.settings import Detect

# Objects within these shares of the best width are not worth another look.
_GOOD_WIDTHS = (0.87, 1.3)
_MAX_LOOKS = 3
_CLASS_DOUBT = 0.3
_MAX_ENLARGEMENT = 2.5
# A station's `scale` may enlarge a frame to this, and its `zoom` to half of it.
MAX_SCALED_PIXELS = 160_000_000


class Finder:
    """Stateless, so threads may share one."""

    def __init__(self, settings: Detect, detector: Backend, tracer: Backend | None) -> None:
        self._settings = settings
        self._detector = detector
        self._tracer = tracer

    def find(self, image: Pixels, confidence: float | None = None) -> Objects:
        """The objects, from the top of the picture down. `confidence` replaces the station's."""
        scale, seen, found = self.look(image)
        seen = grey(seen)
        found = drop_transparent(seen, found)
        if self._tracer:
            found = doubt_odd_ones(seen, join_long_objects(self._tracer, seen, found))
        # Doubt about the class ranks an object lower, but never hides a sure one from the count.
        certainty = 1 - _CLASS_DOUBT * (1 - found.class_shares.max(axis=1))
        found = replace(found, confidence=found.confidence * certainty)
        found = found[found.confidence >= (confidence or self._settings.confidence)]
        height, width = image.shape[:2]
        boxes = scaled(found.boxes, 1 / scale)
        cut = end_at_edge(boxes, image.shape)
        boxes = canonical(clipped(boxes, width, height))
        classes = found.class_shares.argmax(axis=1)
        objects = Objects(self._settings.classes, boxes, classes, found.confidence, cut)
        objects = objects.with_rivals(found.class_shares)
        order = np.argsort(boxes[:, 1], kind="stable")
        return objects[order[boxes[order, 3] > 0]]

    def look(self, image: Pixels) -> tuple[float, Pixels, Candidates]:
        """The scale that suits the picture, the picture at that scale, and its boxes there."""
        scale = self._settings.scale
        if self._settings.zoom and scale == 1:
            scale = working_scale(image)
        seen, found = self._look_at(image, scale)
        largest = min(_MAX_ENLARGEMENT, (MAX_SCALED_PIXELS / 2 / np.prod(image.shape[:2])) ** 0.5)
        for _ in range(_MAX_LOOKS - 1):
            better = min(scale / (self._width_share(found) or 1), max(largest, scale))
            if _GOOD_WIDTHS[0] <= scale / better <= _GOOD_WIDTHS[1]:
                break
            closer, again = self._look_at(image, better)
            if self._width_share(again) is None:
                break
            scale, seen, found = better, closer, again
        return scale, seen, found

    def _look_at(self, image: Pixels, scale: float) -> tuple[Pixels, Candidates]:
        if np.prod(image.shape[:2]) * scale**2 > MAX_SCALED_PIXELS:
            size = f"the frame is over {MAX_SCALED_PIXELS // 10**6} megapixels"
            raise UnreadableError("too large", f"at the station's scale of {scale:g}, {size}")
        seen = resized(image, scale)
        found = propose(self._detector, seen)
        if (known := found.class_shares.shape[1]) != len(self._settings.classes):
            named = len(self._settings.classes)
            raise LinewatchError(
                f"detect.classes names {named}, but the model has {known} classes."
            )
        return seen, suppress(found, pieces=self._tracer is not None)

    def _width_share(self, found: Candidates) -> float | None:
        """The usual width as a share of the best one. None if there is nothing to zoom to."""
        zoom = self._settings.zoom
        if not zoom:
            return None
        ids = [self._settings.classes.index(name) for name in zoom.classes]
        sure = found.confidence >= self._settings.confidence
        widths = found.boxes[sure & np.isin(found.class_shares.argmax(axis=1), ids), 3]
        if not len(widths):
            return None
        # Weighted, so that grit which looks like small parts doesn't outvote large ones.
        usual = np.quantile(widths, 0.5, weights=widths, method="inverted_cdf")
        return float(usual) / zoom.width_px
