"""How a network's weights are stepped."""

import torch
from torch import nn

# A pre-trained backbone moves at this share of the rate, to keep what it knows.
_BACKBONE_SHARE = 0.35


class _Orthogonal(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024): momentum, with each layer's step made nearly orthogonal.

    torch's own takes no convolutions, and works in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__(weights, {"lr": 0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.07)
            update = weight.grad.lerp(momentum, 0.93).flatten(1)
            tall = len(update) > update.shape[1]
            update = (update.T if tall else update) / (update.norm() + 1e-9)
            for _ in range(5):  # Newton-Schulz, with the paper's coefficients
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            # This size of step matches AdamW's, so that one rate serves both.
            size = 0.2 * max(update.shape) ** 0.5
            update = (update.T if tall else update).reshape(weight.shape)
            weight.mul_(1 - 0.03 * rate).sub_(update, alpha=rate * size)


def optimisers_for(network: nn.Module) -> list[tuple[torch.optim.Optimizer, float]]:
    """Each optimiser, with its share of the rate."""
    groups: dict[tuple[bool, float], list[nn.Parameter]] = {}
    for name, weight in network.named_parameters():
        if not weight.requires_grad:
            continue
        is_output = any(part in name for part in ("propose", "geometry", "naming", "answer"))
        is_depthwise = weight.shape[1:2] == (1,) and name.startswith("backbone")
        share = _BACKBONE_SHARE if name.startswith("backbone") else 1
        mixes = weight.ndim > 1 and not is_output and not is_depthwise
        groups.setdefault((mixes, share), []).append(weight)
    return [
        (
            _Orthogonal(weights)
            if mixes
            else torch.optim.AdamW(weights, 0, (0.9, 0.98), weight_decay=0, fused=True),
            share,
        )
        for (mixes, share), weights in groups.items()
    ]
