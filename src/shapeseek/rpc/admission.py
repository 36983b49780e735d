"""A bounded queue in front of a server's work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from prometheus_client import Gauge

from shapeseek.errors import DeadlineError, OverloadedError
from shapeseek.telemetry import stage

_WAITING = Gauge("shapeseek_calls_waiting", "Calls that wait for a turn.", ["queue"])
_RUNNING = Gauge("shapeseek_calls_running", "Calls that hold a turn.", ["queue"])


class Lane:
    """Lets some calls run and some wait, and refuses the rest at once."""

    def __init__(self, name: str, *, running: int, waiting: int) -> None:
        self._stage = f"queue.{name}"
        self._waiting, self._running = _WAITING.labels(name), _RUNNING.labels(name)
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
            with self._waiting.track_inprogress(), stage(self._stage):
                if not self._turns.acquire(timeout=timeout):
                    raise DeadlineError("the call ran out of time in the server's queue")
            with ExitStack() as held:
                held.callback(self._turns.release)
                held.enter_context(self._running.track_inprogress())
                yield held.close
        finally:
            self._places.release()
