"""Asking one of a book station's models."""

from linewatch.boxes import Floats, Pixels
from linewatch.detect.backend import Backend
from linewatch.errors import LinewatchError


def answers(model: Backend, images: Pixels, *names: str) -> list[Floats]:
    """These outputs, for a batch of grey pictures."""
    outputs = model.infer(images[..., None])
    if lacking := [name for name in names if name not in outputs]:
        advice = "Check detect.model and detect.tracer against detect.method."
        raise LinewatchError(f"A model of the station has no output '{lacking[0]}'. {advice}")
    return [outputs[name] for name in names]
