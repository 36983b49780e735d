"""Outlines: the little of a content's vectors that the catalogue holds, and every indexer with it.

An outline is the node as it is, and the keys at four bits a number. That is enough to tell which
few contents are worth an exact score, in far less time than the vector store takes over all.
"""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shapeseek.arrays import Integers
from shapeseek.v1.features_pb2 import Vectors, ViewVectors
from shapeseek.v1.storage_pb2 import Outline
from shapeseek.wire import pack_tensor
from shapeseek_indexer.batches import batches
from shapeseek_indexer.packing import unpack_keys
from shapeseek_indexer.shortlisting import CoarseKeys, mean_keys, quantise

_BATCH = 4096


def outline_of(views: ViewVectors) -> Outline:
    keys, scales = quantise(unpack_keys(views.keys))
    return Outline(
        keys=keys.tobytes(),
        key_scales=scales.astype("<f4").tobytes(),
        node=views.node.scales.data + views.node.values.data,
    )


class _Column:
    """Rows that are only ever appended to, so a view of them stays true."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._room = self.rows = np.empty((0, *row_shape), dtype)

    def extend(self, rows: NDArray[Any]) -> None:
        start, end = len(self.rows), len(self.rows) + len(rows)
        if end > len(self._room):
            self._room = np.empty((2 * end, *self.rows.shape[1:]), self.rows.dtype)
            self._room[:start] = self.rows
        self._room[start:end] = rows
        self.rows = self._room[:end]


class OutlineArrays:
    """The keys of one channel's outlines, a slot for each content that has been asked for."""

    def __init__(self, size: int) -> None:
        self._slots = _Column(np.int32)
        self._starts = _Column(np.int64)
        self._starts.extend(np.zeros(1, np.int64))
        self._keys = _Column(np.uint8, (size + 1) // 2)
        self._scales = _Column(np.float32)
        self._means = _Column(np.int8, 2 * self._keys.rows.shape[1])

    def __len__(self) -> int:
        return len(self._means.rows)

    def of(self, serials: Integers, read: Callable[[int], Any]) -> tuple[CoarseKeys, Integers]:
        """Give the arrays, which no later call changes, and the slots of ascending serials.

        `read` gives the outline of a serial.
        """
        self._slots.extend(np.full(max(0, serials[-1] + 1 - len(self._slots.rows)), -1))
        slots = self._slots.rows[serials]
        if slots.min() < 0:
            for batch in batches(serials[slots < 0].tolist(), _BATCH):
                self._take_in(batch, list(map(read, batch)))
            slots = self._slots.rows[serials]
        columns = self._starts, self._keys, self._scales, self._means
        return CoarseKeys(*(column.rows for column in columns)), slots

    def _take_in(self, serials: list[int], outlines: list[Outline]) -> None:
        counts = [len(each.key_scales) // 4 for each in outlines]
        keys = _joined([each.keys for each in outlines], np.uint8)
        keys = keys.reshape(sum(counts), self._keys.rows.shape[1])
        scales = _joined([each.key_scales for each in outlines], "<f4")
        starts = np.cumsum([0, *counts])
        self._slots.rows[serials] = len(self) + np.arange(len(serials))
        self._means.extend(mean_keys(starts, keys, scales))
        self._starts.extend(len(self._scales.rows) + starts[1:])
        self._keys.extend(keys)
        self._scales.extend(scales)


def join_nodes(nodes: Collection[bytes]) -> Vectors:
    """Give a row for each `Outline.node`."""
    rows = _joined(nodes, np.int8).reshape(len(nodes), -1)
    scales = rows[:, :4].copy().view("<f4")[:, 0]
    return Vectors(values=pack_tensor(rows[:, 4:], np.int8), scales=pack_tensor(scales, np.float32))


def _joined(pieces: Collection[bytes], dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(b"".join(pieces), dtype)
