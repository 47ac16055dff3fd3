"""What a training run tells its user: on the terminal, and in the model card."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from linewatch.station.settings import Settings
from linewatch_lab.dataset import Dataset
from linewatch_lab.training.detector import Detector
from linewatch_lab.training.fit import best_device
from linewatch_lab.training.plan import Choices, Plan

FILE_NAME = "MODEL_CARD.md"
_MARKUP = str.maketrans({mark: f"\\{mark}" for mark in "\\`*[]<>|#"} | {"\n": " "})


@dataclass(frozen=True)
class Run:
    dataset: Dataset
    plan: Plan
    choices: Choices
    network: Detector
    steps: int
    data: dict[str, Any]


def summary(dataset: Dataset, plan: Plan, choices: Choices, network: Detector) -> str:
    turned = [name for name, turns in zip(dataset.classes, plan.turned, strict=True) if turns]
    boxes = "oriented boxes" if turned else "upright boxes"
    if 0 < len(turned) < len(dataset.classes):
        boxes += f" for {', '.join(turned)}"
    return (
        f"{len(dataset.splits['train'])} images in {'colour' if plan.colour else 'grey'} at scale "
        f"{plan.scale:g}, in crops of {plan.crop_px} px, with {boxes}"
        f"{', long ones as chains' if plan.chains else ''}. {_origin(choices, network)}"
    )


def _origin(choices: Choices, network: Detector) -> str:
    name = "a YOLO backbone" if network.design.startswith("{") else network.design
    if choices.weights:
        checksum = hashlib.sha256(choices.weights.read_bytes()).hexdigest()[:12]
        start = f"{choices.weights.name} (SHA-256 {checksum})"
    elif not choices.pretrained:
        start = "random weights"
    else:
        start = "the weights of rods" if network.design == "slim" else "timm's weights"
    return f"The network is {name}, starting from {start}."


def outcome(figures: dict[str, Any]) -> str:
    return (
        "On {images} validation images ({unreadable} unreadable): F1 {f1:.3f}, {missed} missed and "
        "{invented} invented of {labelled}, at confidence {confidence}."
    ).format(**figures)


def alarms(settings: Settings) -> str:
    measure, on = settings.measure, ["unreadable"]
    if measure.oversize:
        on.append(f"oversize for {', '.join(measure.oversize.classes)}")
    for rule in measure.counts:
        limits = f"under {rule.min}" + ("" if rule.max is None else f" or over {rule.max}")
        on.append(f"count for {limits} of {', '.join(rule.classes) or 'any class'}")
    if measure.doubt_in_force:
        on.append("class for a doubtful part")
    if measure.forbidden_classes:
        on.append(f"class for {', '.join(measure.forbidden_classes)}")
    if measure.required_classes:
        on.append(f"class without {', '.join(measure.required_classes)}")
    lines = [f"Alarms on: {'; '.join(on)}."]
    if not measure.oversize:
        lines.append(
            "No length alarm: that is for rods of one length, labelled with their direction."
        )
    if (
        len(settings.detect.classes) > 1
        and not measure.forbidden_classes + measure.required_classes
    ):
        lines.append("Every class passes. Name the bad ones in measure.forbidden_classes.")
    return "\n".join(lines)


def write(run: Run, settings: Settings, figures: dict[str, Any], folder: Path) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        finalize=lambda value: str(value).translate(_MARKUP),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = templates.get_template("card.md.jinja").render(
        run=run,
        data=run.data,
        settings=settings,
        figures=figures,
        summary=summary(run.dataset, run.plan, run.choices, run.network),
        outcome=outcome(figures),
        alarms=alarms(settings).splitlines(),
        weights=sum(weight.numel() for weight in run.network.parameters()),
        device=best_device().type,
        today=datetime.now(UTC).date(),
        versions=", ".join(f"{name} {version(name)}" for name in ("linewatch", "torch", "timm")),
    )
    (folder / FILE_NAME).write_text(text, encoding="utf-8")
