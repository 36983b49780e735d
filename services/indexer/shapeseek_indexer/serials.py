"""Sets of contents by serial number, as masks that NumPy can combine."""

from collections.abc import Iterable

import numpy as np

from shapeseek.arrays import Booleans, Floats, Integers


class SerialSet:
    def __init__(self, serials: Iterable[int] = ()) -> None:
        self._flags = bytearray()
        for serial in serials:
            self.add(serial)

    def add(self, serial: int) -> None:
        if serial >= len(self._flags):
            self._flags += bytes(2 * serial + 1 - len(self._flags))
        self._flags[serial] = True

    def discard(self, serial: int) -> None:
        if serial < len(self._flags):
            self._flags[serial] = False

    def mask(self, size: int) -> Booleans:
        """Give a copy (size,), which later changes do not touch."""
        return np.frombuffer(self._flags[:size].ljust(size, b"\0"), bool)


def best_places(scores: Floats | Integers, count: int) -> Integers:
    """Give the places of the `count` highest scores, ascending. Among equals, the first win."""
    if count >= len(scores):
        return np.arange(len(scores))
    cut = np.partition(scores, -count)[-count]
    is_best = scores > cut
    is_best[np.flatnonzero(scores == cut)[: count - np.count_nonzero(is_best)]] = True
    return np.flatnonzero(is_best)
