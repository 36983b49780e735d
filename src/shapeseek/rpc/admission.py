"""A bounded queue in front of a server's work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from shapeseek.errors import DeadlineError, OverloadedError


class Lane:
    """Lets some calls run and some wait, and refuses the rest at once."""

    def __init__(self, *, running: int, waiting: int) -> None:
        self._places = threading.Semaphore(running + waiting)
        self._turns = threading.Semaphore(running)

    @contextmanager
    def turn(self, timeout: float | None) -> Iterator[Callable[[], None]]:
        """Take a place, and wait at most `timeout` seconds for a turn.

        Yields a function that passes the turn on early and keeps the place.
        """
        if not self._places.acquire(blocking=False):
            raise OverloadedError("the server has too many calls waiting; try again shortly")
        try:
            if not self._turns.acquire(timeout=timeout):
                raise DeadlineError("the call ran out of time in the server's queue")
            with ExitStack() as held:
                held.callback(self._turns.release)
                yield held.close
        finally:
            self._places.release()
