"""Several batches at once, on a CPU.

These networks' layers are too small to share well among cores: two cores on one batch are about a
fifth faster than one. torch frees the interpreter while it works, so threads can take a batch each.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from torch import Tensor

Losses = dict[str, Tensor]


@contextmanager
def learning(next_losses: Callable[[], Losses], workers: int) -> Iterator[Callable[[], Losses]]:
    """A function that adds the mean gradient of `workers` batches, and gives their mean losses."""

    def one(_: int) -> Losses:
        shares = {name: loss / workers for name, loss in next_losses().items()}
        torch.autograd.backward(list(shares.values()))
        return {name: share.detach() for name, share in shares.items()}

    def together() -> Losses:
        others = pool.map(one, range(1, workers))
        parts = [one(0), *others]
        return {name: torch.stack([part[name] for part in parts]).sum() for name in parts[0]}

    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // workers, 1))
    try:
        with ThreadPoolExecutor(workers) as pool:
            yield together
    finally:
        torch.set_num_threads(threads)
