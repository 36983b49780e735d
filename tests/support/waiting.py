"""Waiting for another thread or process, without guessing how long it takes."""

import time
from collections.abc import Callable

PATIENCE_SECONDS = 120


def eventually[Value](probe: Callable[[], Value], seconds: float = PATIENCE_SECONDS) -> Value:
    """Return the first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
