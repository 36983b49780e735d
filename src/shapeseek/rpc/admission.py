"""A bounded queue in front of a server's work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from shapeseek.errors import DeadlineError, OverloadedError


class Lane:
    """Lets some calls run and some wait, and refuses the rest at once."""

    def __init__(self, *, running: int, waiting: int) -> None:
        self._places = threading.Semaphore(running + waiting)
        self._turns = threading.Semaphore(running)

    @contextmanager
    def turn(self, timeout: float | None) -> Iterator[None]:
        """Wait at most `timeout` seconds for a turn, and hold it."""
        if not self._places.acquire(blocking=False):
            raise OverloadedError("the server has too many calls waiting; try again shortly")
        try:
            if not self._turns.acquire(timeout=timeout):
                raise DeadlineError("the call ran out of time in the server's queue")
            try:
                yield
            finally:
                self._turns.release()
        finally:
            self._places.release()
