"""From a trained network to the ONNX file that every backend runs."""

import warnings
from pathlib import Path

import torch
from torch import nn

from linewatch.detect import strips
from linewatch_lab.training import networks
from linewatch_lab.training.detector import Detector
from linewatch_lab.training.tracer import Tracer


def detector(network: Detector, folder: Path) -> None:
    """Write `detector.onnx`, and `detector.pt` for later training to start from."""
    listed = {0: "batch", 1: "listed"}
    axes = {"images": {0: "batch", 1: "height", 2: "width"}, "anchors": listed, "values": listed}
    write(network, (64, 64, network.channels), axes, folder / "detector.onnx")
    networks.save(network, folder / networks.WEIGHTS)


def tracer(network: Tracer, folder: Path) -> None:
    """Write `tracer.onnx`."""
    axes = {"images": {0: "batch"}, "traces": {0: "batch"}}
    write(network, (strips.ROWS, strips.COLUMNS, 1), axes, folder / "tracer.onnx")


def write(
    network: nn.Module, shape: tuple[int, ...], axes: dict[str, dict[int, str]], path: Path
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor needs another package and
        # writes the paths of the training machine into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            (torch.zeros(2, *shape, dtype=torch.uint8),),
            path,
            input_names=["images"],
            output_names=list(axes)[1:],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
