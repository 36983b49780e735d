"""Shares one long scan among the cores that are idle."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.machine import usable_cores

# More threads than this wait for memory.
_MOST_THREADS = 4


def in_pieces(scan: Callable[[slice], Floats], count: int, *, pieces: int) -> Floats:
    """Join what `scan` gives for up to `pieces` slices of `count` items. It must free the GIL."""
    if min(pieces, count) < 2 or _threads() < 2:
        return scan(slice(count))
    edges = np.linspace(0, count, min(pieces, count, _threads()) + 1).astype(int)
    first, *others = (slice(*pair) for pair in pairwise(edges))
    futures = {_helpers().submit(scan, piece): piece for piece in others}
    scores = [scan(first)]
    # The helpers may be busy with other searches, so take back what they have not begun.
    scores += [scan(piece) if each.cancel() else each.result() for each, piece in futures.items()]
    return np.concatenate(scores)


@cache
def _threads() -> int:
    return min(usable_cores(), _MOST_THREADS)


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_threads() - 1, thread_name_prefix="scan")
