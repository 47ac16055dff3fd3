"""The training loop."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

_REPORT_EVERY_S = 30


@dataclass(frozen=True)
class Budget:
    """Training ends after `steps` or `seconds`, whichever comes first."""

    steps: float = float("inf")
    seconds: float = float("inf")


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fit(  # noqa: PLR0913
    network: nn.Module,
    next_losses: Callable[[], dict[str, Tensor]],
    budget: Budget,
    *,
    rate: float,
    say: Callable[[str], None],
    checkpoint: Path | None = None,
) -> int:
    """Train in place, resuming from `checkpoint` if it exists, and return the number of steps.

    The rate falls to zero as the budget runs out, so the last weights are the ones to keep.
    """
    network.to(best_device()).to(memory_format=torch.channels_last).train()
    optimisers = _optimisers(network, rate)
    step = 0
    if checkpoint and checkpoint.exists():
        step, weights, states = torch.load(checkpoint, map_location="cpu")
        network.load_state_dict(weights)
        for optimiser, state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict(state)
    started = reported = time.monotonic()
    recent: dict[str, list[float]] = defaultdict(list)
    while (done := max(step / budget.steps, (time.monotonic() - started) / budget.seconds)) < 1:
        step += 1
        losses = next_losses()
        network.zero_grad()
        torch.autograd.backward(list(losses.values()))
        nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 40, 1, (1 - done) / 0.7)
            optimiser.step()
        for name, loss in losses.items():
            recent[name].append(loss.item())
        if time.monotonic() - reported > _REPORT_EVERY_S:
            means = ", ".join(f"{name} {sum(v) / len(v):.3f}" for name, v in recent.items())
            say(f"{done:4.0%}  step {step}  losses: {means}")
            recent.clear()
            reported = time.monotonic()
            if checkpoint:
                states = [optimiser.state_dict() for optimiser in optimisers]
                torch.save((step, network.state_dict(), states), checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
    network.cpu().eval()
    return step


class _Orthogonal(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024): momentum, with each layer's step made nearly orthogonal.

    torch's own takes no convolutions, and works in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, weights: list[nn.Parameter], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.07)
            update = weight.grad.lerp(momentum, 0.93).flatten(1)
            update /= update.norm() + 1e-9
            for _ in range(5):  # Newton-Schulz, with the paper's coefficients
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            # This size of step matches AdamW's, so that one rate serves both.
            size = 0.2 * max(update.shape) ** 0.5
            weight.mul_(1 - 0.03 * rate).sub_(update.view(weight.shape), alpha=rate * size)


def _optimisers(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    layers: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, weight in network.named_parameters():
        is_output = any(part in name for part in ("propose", "geometry", "naming", "answer"))
        (layers if weight.ndim > 1 and not is_output else rest).append(weight)
    return [_Orthogonal(layers, rate), torch.optim.AdamW(rest, rate, (0.9, 0.98), weight_decay=0)]
