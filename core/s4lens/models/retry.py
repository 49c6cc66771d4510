"""Retry requests to a model endpoint after transient failures."""

import time
from collections.abc import Callable

from s4lens.models.llm_errors import TransientError

_MAX_DELAY_SECONDS = 60


def call_with_retries[T](request: Callable[[], T], max_attempts: int, initial_delay: float) -> T:
    """Return the result of `request`, retrying on `TransientError` up to `max_attempts` calls.

    Wait for the endpoint's `Retry-After` delay, or else back off exponentially from `initial_delay`
    seconds. Each delay is capped at `_MAX_DELAY_SECONDS`.
    """
    for attempt in range(max_attempts - 1):
        try:
            return request()
        except TransientError as error:
            delay = initial_delay * 2**attempt if error.retry_after is None else error.retry_after
        time.sleep(min(delay, _MAX_DELAY_SECONDS))
    return request()
