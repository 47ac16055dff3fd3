"""An outage is waited out. A bad message is not."""

import logging
import random
from collections.abc import Callable
from typing import TypeVar

import tenacity

from linewatch.errors import LinewatchError

Outcome = TypeVar("Outcome")
log = logging.getLogger(__name__)


class OutageError(LinewatchError):
    """A dependency is down, or refuses us. The frame is not to blame."""

    def __init__(self, dependency: str, detail: object) -> None:
        super().__init__(f"{dependency}: {detail}")
        self.dependency = dependency


class FullError(OutageError):
    """A dependency answers, but has no room."""


class CrashError(OutageError):
    """A dependency that was working fell over with this frame in hand, which may be to blame."""


class BadMessageError(LinewatchError):
    """No retry can help."""


class MissingError(BadMessageError):
    """The store answers, and does not have it."""


class ConflictError(BadMessageError):
    """An idempotency key already stands for something else."""


def back_off_s(failures: int) -> float:
    """It is uneven, so that replicas which failed together do not try again together."""
    return min(0.1 * 2.0 ** min(failures, 10), 3) * random.uniform(0.7, 1.3)


def patiently(
    attempt: Callable[[], Outcome], give_up: Callable[[], bool] = lambda: False
) -> Outcome:
    """Try until there is no outage. After `give_up`, the last one is raised."""

    def announce(state: tenacity.RetryCallState) -> None:
        if state.outcome and state.attempt_number % 10 == 1:
            log.warning("Waiting for %s", state.outcome.exception())

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(OutageError),
        wait=lambda state: back_off_s(state.attempt_number),
        stop=lambda _: give_up(),
        before_sleep=announce,
        reraise=True,
    )(attempt)
