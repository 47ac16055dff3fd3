"""What detect asks of whatever runs a model."""

from typing import Any, Protocol

from numpy.typing import NDArray

from linewatch.boxes import Pixels


class Backend(Protocol):
    def infer(self, images: Pixels) -> dict[str, NDArray[Any]]:
        """Run one model on uint8 (batch, height, width, channels). Threads may call at once."""
        ...
