"""Arrays that grow while searches read them."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from shapeseek.arrays import Floats, Integers
from shapeseek_indexer.alignment import Spans
from shapeseek_indexer.tiles import BLOCK, Blocks, byte_pairs


class Column:
    """Rows that are never moved within it, so a view of them stays true as more are added."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._room = self.rows = np.zeros((0, *row_shape), dtype)

    def reserve(self, count: int) -> None:
        """Make room for `count` rows in all. It takes no memory until they are written."""
        if count > len(self._room):
            self._room = np.zeros((count, *self.rows.shape[1:]), self.rows.dtype)
            self._room[: len(self.rows)] = self.rows

    def grow_to(self, count: int) -> None:
        """Add rows of zeros, if there are fewer than `count`."""
        if count > len(self._room):
            self.reserve(2 * count)
        self.rows = self._room[: max(count, len(self.rows))]

    def put(self, place: int, row: ArrayLike) -> None:
        if place >= len(self.rows):
            self.grow_to(place + 1)
        self.rows[place] = row

    def at(self, places: Integers) -> Integers:
        """Read a column of numbers, with 0 for a place outside it."""
        rows = self.rows
        if not len(rows):
            return np.zeros(len(places), rows.dtype)
        return rows.take(places, mode="clip") * ((places >= 0) & (places < len(rows)))


class RowTable:
    """Rows of `size` numbers, some for each content, by serial. `halved` ones take four bits."""

    def __init__(self, size: int, *, halved: bool = False) -> None:
        self.size, self.contents = size, 0
        self._halved, self._count = halved, 0
        pairs = byte_pairs(np.zeros((1, size), np.int8), halved=halved)
        self._values = Column(pairs.dtype, pairs.size, BLOCK)
        self._scales = Column(np.float32, BLOCK)
        self._starts, self._ends = Column(np.int64), Column(np.int64)

    @property
    def blocks(self) -> Blocks:
        """All the rows so far, which no later call changes."""
        return Blocks(self._values.rows, self._scales.rows)

    def reserve(self, rows: int) -> None:
        self._values.reserve(rows // BLOCK + 1)
        self._scales.reserve(rows // BLOCK + 1)

    def spans(self, serials: Integers) -> Spans:
        """Give where the rows of contents are. One that has not been added ends at 0."""
        self._know(serials)
        return Spans(self._starts.rows[serials], self._ends.rows[serials])

    def add(self, serials: Integers, counts: Integers, levels: Integers, scales: Floats) -> None:
        """Take (N,) contents, each with so many of int8 `levels` (V, size) and `scales` (V,)."""
        ends = self._count + np.cumsum(counts)
        blocks, lanes = np.divmod(self._count + np.arange(len(scales)), BLOCK)
        self._count += len(scales)
        self._values.grow_to(-(-self._count // BLOCK))
        self._scales.grow_to(len(self._values.rows))
        self._values.rows[blocks, :, lanes] = byte_pairs(levels, halved=self._halved)
        self._scales.rows[blocks, lanes] = scales
        self._know(serials)
        self._starts.rows[serials], self._ends.rows[serials] = ends - counts, ends
        self.contents += len(serials)

    def _know(self, serials: Integers) -> None:
        self._starts.grow_to(serials.max(initial=0) + 1)
        self._ends.grow_to(len(self._starts.rows))
