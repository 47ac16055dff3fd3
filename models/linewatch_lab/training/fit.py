"""The training loop."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

import torch
from torch import Tensor, nn

from linewatch_lab.training.optimisers import optimisers_for
from linewatch_lab.training.teamwork import learning

_REPORT_EVERY_S = 15
# A few crops are a poor sample, so the last steps normalise as the finished network will.
_SETTLED_FROM = 0.75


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
    workers: int = 1,
    review: Callable[[float, dict[str, Tensor]], None] | None = None,
) -> int:
    """Train in place, resuming from `checkpoint` if it exists, and return the number of steps.

    The rate falls to zero as the budget runs out, so the last weights are the ones to keep.
    With several `workers`, that many threads call `next_losses` for each step.
    `review` hears of each step: the share of the budget that is spent, and the losses.
    """
    network.to(best_device()).to(memory_format=torch.channels_last).train()
    optimisers = optimisers_for(network)
    weights = list(network.parameters())
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 0.03
    step, spent = 0, 0.0
    if checkpoint and checkpoint.exists():
        step, spent, learned, states = torch.load(checkpoint, map_location="cpu")
        network.load_state_dict(learned)
        for (optimiser, _), state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict(state)
        say(f"Resuming at step {step}, {spent:.0%} of the way.")
    reported = time.monotonic()
    started = reported - (spent * budget.seconds if isfinite(budget.seconds) else 0)
    recent: dict[str, list[float]] = defaultdict(list)
    with learning(next_losses, workers) as learn:
        while (done := max(step / budget.steps, (time.monotonic() - started) / budget.seconds)) < 1:
            step += 1
            for norm in norms:
                norm.train(norm.weight.requires_grad and (done < _SETTLED_FROM or step < 100))
            losses = learn()
            nn.utils.clip_grad_norm_(weights, 5, error_if_nonfinite=True)
            for optimiser, share in optimisers:
                optimiser.param_groups[0]["lr"] = rate * share * min(step / 40, 1, (1 - done) / 0.7)
                optimiser.step()
                optimiser.zero_grad()
            if review:
                review(done, losses)
            for name, loss in losses.items():
                recent[name].append(loss.item())
            if time.monotonic() - reported > _REPORT_EVERY_S:
                if checkpoint:
                    states = [optimiser.state_dict() for optimiser, _ in optimisers]
                    torch.save(
                        (step, done, network.state_dict(), states), checkpoint.with_suffix(".part")
                    )
                    checkpoint.with_suffix(".part").replace(checkpoint)
                means = ", ".join(f"{name} {sum(v) / len(v):.3f}" for name, v in recent.items())
                say(f"{done:4.0%}  step {step}  losses: {means}")
                recent.clear()
                reported = time.monotonic()
    network.cpu().eval()
    return step
