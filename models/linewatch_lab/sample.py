"""A labelled picture."""

from dataclasses import dataclass, replace

from linewatch.boxes import Floats, Indices, Pixels, clipped

# A rendered object is labelled when at least this share of it can be seen.
VISIBLE_ENOUGH = 0.4


@dataclass(frozen=True)
class Sample:
    image: Pixels
    boxes: Floats
    classes: Indices
    visible_share: Floats

    def labelled(self) -> "Sample":
        """Only the objects that a labeller would see, each cut at the frame's edge."""
        boxes = clipped(self.boxes, self.image.shape[1], self.image.shape[0])
        seen = (self.visible_share >= VISIBLE_ENOUGH) & (boxes[:, 2] > 0)
        return replace(
            self,
            boxes=boxes[seen],
            classes=self.classes[seen],
            visible_share=self.visible_share[seen],
        )
