"""The detector's loss."""

import torch
from torch import Tensor
from torch.nn import functional

from linewatch.detect import encoding
from linewatch_lab.sample import Sample
from linewatch_lab.training.detector import PROPOSAL_LOGIT, Detector, Head, neighbours_of
from linewatch_lab.training.targets import Targets, assign

_bce = functional.binary_cross_entropy_with_logits


def detection_loss(
    network: Detector, batch: list[Sample], *, chains: bool = True, bare_weight: float = 1
) -> dict[str, Tensor]:
    """`bare_weight` is the cost of an object invented on bare table, against one missed."""
    device = next(network.parameters()).device
    images = torch.stack([torch.from_numpy(sample.image) for sample in batch]).to(device)
    levels = network.levels(images.reshape(*images.shape[:3], -1))
    targets = [assign(batch, grid, chains=chains) for grid in network.grids]
    anchors = sum(float(level.central.sum()) for level in targets) + 20
    losses: dict[str, Tensor] = {}
    for (head, features), wanted in zip(levels, targets, strict=True):
        # Large objects are rare; a level with few anchors is weighted up, within reason.
        weight = min((anchors / (float(wanted.central.sum()) + 20)) ** 0.5, 3) / anchors
        for name, loss in _level_losses(head, features, wanted, bare_weight, chains).items():
            losses[name] = losses.get(name, 0) + loss * weight
    return losses


def _level_losses(
    head: Head, features: Tensor, targets: Targets, bare_weight: float, chains: bool
) -> dict[str, Tensor]:
    central, presence, geometry = (
        features.new_tensor(a) for a in (targets.central, targets.presence, targets.geometry)
    )
    place = torch.as_tensor(targets.places, device=features.device).unbind(1)
    proposals = head.propose(features)
    wanted, weight = torch.zeros_like(proposals), torch.ones_like(proposals)
    occupied = torch.zeros_like(proposals[:, :1])
    occupied[place[0], 0, place[2], place[3]] = 1
    weight += (bare_weight - 1) * (1 - functional.max_pool2d(occupied, 3, 1, 1))
    wanted[place], weight[place] = presence, central + (1 - central) * 0.03

    # The head sees every object, and whatever else the proposals nearly let through.
    doubtful = proposals.detach().amax(dim=1)
    floor = doubtful.flatten().topk(min(len(central) + 300, doubtful.numel())).values[-1]
    looked_at = (doubtful > PROPOSAL_LOGIT - 0.7) & (doubtful >= floor)
    looked_at[place[0], place[2], place[3]] = True
    picture, row, column = torch.nonzero(looked_at).unbind(1)
    flat = neighbours_of(row, column, features) + (picture * looked_at[0].numel())[:, None]
    cells = features.permute(0, 2, 3, 1).flatten(0, 2)
    values = head.describe(cells.index_select(0, flat.flatten()).view(*flat.shape, cells.shape[1]))
    rank = looked_at.flatten().cumsum(0).view_as(looked_at) - 1
    said = values[rank[place[0], place[2], place[3]], place[1]]

    scores = values[..., encoding.SCORE]
    seen = picture, slice(None), row, column
    earned, stake = wanted, weight
    if not chains:  # a box earns its score by fitting, so that the best of several is kept
        earned, stake = wanted.clone(), weight.clone()
        earned[place] = presence * torch.sigmoid((_overlap(said.detach(), geometry) - 0.42) * 12)
        stake[place] = central + (1 - central) * 0.3
    trust = presence * (0.4 + 0.6 * central)
    classes = torch.as_tensor(targets.classes, device=features.device)
    naming = functional.cross_entropy(said[:, encoding.CLASSES :], classes, reduction="none")
    return {
        "propose": _bce(proposals, wanted, weight, reduction="sum") * 0.6,
        "score": _bce(scores, earned[seen], stake[seen], reduction="sum"),
        "long": _bce(said[:, encoding.LONG], geometry[:, 0], trust, reduction="sum"),
        "box": (_box_error(said, geometry) * trust).sum(),
        "class": (naming * trust).sum() * 2,
    }


def _box_error(said: Tensor, geometry: Tensor) -> Tensor:
    weights = said.new_tensor([3, 1.5, 2, 1.5, 0.5])[:, None]
    return ((_misses(said, geometry) * weights).square() + 0.02**2).sqrt().sum(dim=0)


def _overlap(said: Tensor, geometry: Tensor) -> Tensor:
    """Intersection over union, nearly."""
    misses = _misses(said, geometry)
    shifts, sides = misses[:2].abs(), misses[2:4].clamp(-3, 3).exp()
    shared = torch.minimum((1 + sides) / 2 - shifts, sides.clamp(max=1)).clamp(min=0).prod(dim=0)
    shared = shared * (1 - misses[4].abs() / 4).clamp(min=0.3)
    return shared / (1 + sides.prod(dim=0) - shared)


def _misses(said: Tensor, geometry: Tensor) -> Tensor:
    """Errors as shares of the true box's sides, which is roughly what overlap loses."""
    along, across, length, width, turned = (
        said[:, encoding.ALONG : encoding.CLASSES] - geometry[:, 1:]
    ).unbind(1)
    true_length = geometry[:, 3].exp() * encoding.UNIT_LENGTH
    true_width = geometry[:, 4].exp() * encoding.UNIT_WIDTH
    cos, sin = geometry[:, 5].cos(), geometry[:, 5].sin()
    return torch.stack(
        [
            (along * cos + across * sin) / true_length,
            (across * cos - along * sin) / true_width,
            length,
            width,
            turned * (true_length / true_width).clamp(1, 8),
        ]
    )
