"""What `train` chooses for the user, from a look at the data set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from linewatch.boxes import Floats, Indices, Mask
from linewatch.errors import LinewatchError
from linewatch.station import Station
from linewatch.station.settings import Capture, Step
from linewatch_lab.dataset import Dataset
from linewatch_lab.dataset.labels import boxes_of
from linewatch_lab.render.chance import Chance

# In order of preference. The next is taken if one's weights cannot be had.
BACKBONES = ("mobilenetv4_conv_small.e2400_r224_in1k", "resnet18.a1_in1k")
_SURVEYED, _SURVEYED_PIXELS = 60, 150e6
_TRACER_WIDTH_PX = 8
# As the network sees them. An object's size is the side of a square of its area.
_SMALL_PX, _NARROW_PX, _USUAL_PX, _DETAILED_PX, _LARGE_PX = 13, 11, 36, 112, 256
_COLOURFUL_FROM = 2  # mean spread of a pixel's channels, in levels
_CHAIN_ASPECT = 20


@dataclass(frozen=True)
class Choices:
    """What the user, or a study, decides. None leaves the choice to `plan_for`."""

    network: str | None = None
    pretrained: bool = True
    weights: Path | None = None
    scale: float | None = None
    augment: bool = True
    steps: tuple[Step, ...] = ()
    batch: int | None = None
    seed: int = 0
    base: Station | None = None
    base_weights: Path | None = None


@dataclass(frozen=True)
class Plan:
    """`turned` classes are learned with their direction, and the others as upright boxes.

    With `chains`, a long object is learned in pieces, which the tracer joins.
    """

    networks: tuple[str, ...]
    colour: bool
    scale: float
    crop_px: int
    tiled: bool
    zoom: float  # crops are enlarged or shrunk by up to this factor
    any_angle: bool  # whether the labels stay true when a crop is turned
    turned: Mask
    chains: bool
    fenced: tuple[str, ...]
    part_area_px: float | None  # of a small part, if the photos show one part each


@dataclass(frozen=True)
class _Look:
    tight: Floats
    upright: Floats
    classes: Indices
    has_outline: Mask
    usual_widths_px: Floats  # of each photo
    side_px: float
    colour: bool


def plan_for(dataset: Dataset, choices: Choices) -> Plan:
    look = _look_at(dataset)
    members = [look.classes == class_id for class_id in range(len(dataset.classes))]
    turned = np.array([_has_direction(look, member, dataset.oriented) for member in members])
    boxes = np.where(turned[look.classes, None], look.tight, look.upright)
    aspects, sizes = boxes[:, 2] / boxes[:, 3], np.sqrt(boxes[:, 2] * boxes[:, 3])
    magnifications = float(np.divide(*np.percentile(look.usual_widths_px, [90, 10])))
    fenced = [
        name
        for name, member, has_direction in zip(dataset.classes, members, turned, strict=True)
        if has_direction and _alike_in_length(boxes[member])
    ]
    # The tracer follows rods of one width. It also finds a long one where none was labelled.
    rods = dataset.oriented and np.median(aspects) >= 2 and magnifications < 1.6
    chains = bool(rods and (fenced or np.percentile(aspects, 99) > _CHAIN_ASPECT))
    if choices.base and choices.base.tracer and choices.base.settings.measure.oversize:
        if not dataset.oriented:
            raise LinewatchError(
                f"'{choices.base.settings.name}' measures long parts, which plain boxes cannot "
                "teach. Label oriented boxes or polygons, or leave out --from."
            )
        chains = True
    if chains:
        scale = _TRACER_WIDTH_PX / float(np.median(boxes[:, 3]))
    else:
        scale = _scale(sizes, boxes[:, 3], look.classes)
    scale = choices.scale or (1 if 0.85 < scale < 1.2 else round(min(max(scale, 0.01), 4), 3))
    large_px = np.percentile(sizes if chains else boxes[:, 2], 97) * scale
    crop_px = min(max(large_px * 1.4, 192), look.side_px * scale * 1.1)
    counts = np.array([len(item.labels) for item in dataset.splits["train"]])
    one_each = counts.max() == 1 and counts.mean() > 0.8
    round_or_turned = [
        has_direction or not member.any() or np.percentile(aspects[member], 80) < 1.2
        for member, has_direction in zip(members, turned, strict=True)
    ]
    networks = ("slim",) if chains else (*BACKBONES, "slim")
    return Plan(
        networks=(choices.network,) if choices.network else networks,
        colour=look.colour,
        scale=scale,
        crop_px=int(np.clip(round(crop_px / 32), 2, 14)) * 32,
        tiled=not chains and look.side_px * scale > 2 * crop_px,
        zoom=float(np.clip(magnifications**0.4, 1.18, 1.7)),
        any_angle=all(round_or_turned),
        turned=turned,
        chains=chains,
        fenced=tuple(fenced) if chains else (),
        part_area_px=float(np.percentile(sizes, 1) ** 2) if one_each else None,
    )


def _look_at(dataset: Dataset) -> _Look:
    labelled = [item for item in dataset.splits.get("train", []) if item.labels]
    if not labelled:
        raise LinewatchError("The data set has no labelled 'train' images.")
    items = [labelled[index] for index in Chance(0).permutation(len(labelled))[:_SURVEYED]]
    tight, upright, spreads = [], [], []
    sides: list[int] = []
    for item in items:
        if len(sides) >= _SURVEYED / 4 and np.square(sides).sum() > _SURVEYED_PIXELS:
            break
        image = dataset.load(item, Capture(colour=True)).image
        tight.append(boxes_of(item.labels, *image.shape[1::-1], oriented=True))
        upright.append(boxes_of(item.labels, *image.shape[1::-1], oriented=False))
        sides.append(max(image.shape[:2]))
        spreads.append(np.ptp(image[::8, ::8], axis=2).mean())
    labels = [label for item in items[: len(sides)] for label in item.labels]
    return _Look(
        np.concatenate(tight),
        np.concatenate(upright),
        np.array([label.class_id for label in labels]),
        np.array([not label.is_upright for label in labels]),
        np.array([np.median(boxes[:, 3]) for boxes in tight]),
        float(np.median(sides)),
        colour=bool(np.median(spreads) > _COLOURFUL_FROM),
    )


def _has_direction(look: _Look, member: Mask, oriented: bool) -> bool:
    """A round part has none to learn, whatever its outline, and plain boxes do not show one."""
    if not member.any():
        return oriented
    tight, upright = look.tight[member], look.upright[member]
    slanted = np.median(tight[:, 2] * tight[:, 3] / (upright[:, 2] * upright[:, 3])) < 0.8
    elongated = np.median(tight[:, 2] / tight[:, 3]) > 1.7
    return bool(look.has_outline[member].mean() > 0.8 and (slanted or (elongated and oriented)))


def _scale(sizes_px: Floats, widths_px: Floats, classes: Indices) -> float:
    """The least at which the small objects still show, as it makes training and use fastest."""
    small_px, usual_px, large_px = np.percentile(sizes_px, [10, 50, 95]).tolist()
    by_class_px = [float(np.median(sizes_px[classes == each])) for each in np.unique(classes)]
    # Several classes may differ by a detail, such as a crack.
    wanted_px = _DETAILED_PX if len(by_class_px) > 1 else _USUAL_PX
    scale = max(
        _SMALL_PX / min(small_px, *by_class_px),
        _NARROW_PX / float(np.percentile(widths_px, 25)),
        min(wanted_px / usual_px, 1),
    )
    return float(min(scale, 2, max(_LARGE_PX / large_px, scale / 1.5)))


def _alike_in_length(boxes: Floats) -> bool:
    """Whether these are rods that a fence on length suits."""
    if len(boxes) < 20:
        return False
    low, usual, high = np.percentile(boxes[:, 2], [5, 50, 95])
    return bool(np.median(boxes[:, 2] / boxes[:, 3]) >= 2 and high - low < 0.6 * usual)
