"""Keeps enough models in flight to fill the server's cores, within a bound on memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from shapeseek.limits import MEBIBYTE

# Twice the cores, so that a worker never waits for the next file to be read or the last stored.
_MAX_IN_FLIGHT = min(2 * (os.cpu_count() or 1), 32)
_MAX_BYTES_IN_FLIGHT = 128 * MEBIBYTE
_TICK_SECONDS = 1.0


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], size: Callable[[Item], int]
) -> Generator[list[Result]]:
    """Yield the results that are ready, at least once a second. A very large item goes alone."""
    waiting = deque(items)
    running: dict[Future[Result], Item] = {}

    def has_room_for(item: Item) -> bool:
        total = size(item) + sum(map(size, running.values()))
        return not running or (len(running) < _MAX_IN_FLIGHT and total <= _MAX_BYTES_IN_FLIGHT)

    pool = ThreadPoolExecutor(_MAX_IN_FLIGHT, thread_name_prefix="shapeseek-index")
    try:
        while waiting or running:
            while waiting and has_room_for(waiting[0]):
                item = waiting.popleft()
                running[pool.submit(work, item)] = item
            finished, _ = wait(running, _TICK_SECONDS, FIRST_COMPLETED)
            running = {future: item for future, item in running.items() if future not in finished}
            yield [future.result() for future in finished]
    finally:
        # Ctrl-C should not wait for a large model.
        pool.shutdown(wait=False)
