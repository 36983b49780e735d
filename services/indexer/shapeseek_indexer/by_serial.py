"""What searches look up of many contents at once. In a dict, each would miss the cache thrice."""

from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Booleans, Floats, Integers
from shapeseek_indexer.columns import Column
from shapeseek_indexer.identifiers import ids_of, point_of, points_of, serial_of, serials_of

# A node starts with its scale, as in `Outline.node`.
_SCALE_BYTES = 4


class ContentIds:
    """The ids of the contents that are shown. They may be read without the library's lock."""

    def __init__(self) -> None:
        self._points = Column(np.uint64)

    def add(self, content: str) -> None:
        self._points.put(serial_of(content), point_of(content))

    def remove(self, content: str) -> None:
        self._points.put(serial_of(content), 0)

    def at(self, serials: Integers) -> list[str]:
        """Give the content of each serial, or "" for one that is not shown."""
        points = self._points.at(serials)
        contents = ids_of(points)
        for place in np.flatnonzero(points == 0).tolist():
            contents[place] = ""
        return contents

    def serials(self, contents: Sequence[str]) -> Integers:
        """Give the serial of each, or −1 for a string that is no shown content's id."""
        points = points_of(contents)
        serials = serials_of(points)
        return np.where((points > 0) & (self._points.at(serials) == points), serials, -1)


class Nodes:
    """One channel's nodes. The row of a removed one goes to the next that is added."""

    def __init__(self) -> None:
        self._rows = Column(np.int8, _SCALE_BYTES)
        # Counted from 1, so that 0 is a content without a node.
        self._row_numbers = Column(np.int64)
        self._free: list[int] = []

    def add(self, serial: int, node: bytes) -> None:
        if not len(self._rows.rows):
            self._rows = Column(np.int8, len(node))
        row = self._free.pop() if self._free else len(self._rows.rows)
        self._rows.put(row, np.frombuffer(node, np.int8))
        self._row_numbers.put(serial, row + 1)

    def discard(self, serial: int) -> None:
        if serial < len(self._row_numbers.rows) and (number := self._row_numbers.rows[serial]):
            self._free.append(number - 1)
            self._row_numbers.put(serial, 0)

    def at(self, serials: Integers) -> tuple[Booleans, Integers, Floats]:
        """Say which contents have a node, and copy those nodes' int8 values and their scales."""
        numbers = self._row_numbers.at(serials)
        rows = self._rows.rows[numbers[numbers > 0] - 1]
        return numbers > 0, rows[:, _SCALE_BYTES:], rows[:, :_SCALE_BYTES].copy().view("<f4")[:, 0]
