"""Outlines: the little of a content's vectors that the catalogue holds, and every indexer with it.

An outline is the node as it is, and the keys at four bits a number. That is enough to tell which
few contents are worth an exact score, in far less time than the vector store takes over all.
"""

from collections.abc import Callable, Collection, Iterable
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shapeseek.arrays import Integers
from shapeseek.v1.features_pb2 import ViewVectors
from shapeseek.v1.storage_pb2 import Outline
from shapeseek_indexer.alignment import Spans
from shapeseek_indexer.columns import RowTable
from shapeseek_indexer.packing import unpack_keys
from shapeseek_indexer.tiles import NIBBLE_ZERO

_BATCH = 1024


def outline_of(views: ViewVectors) -> Outline:
    keys = unpack_keys(views.keys)
    scales = np.maximum(np.abs(keys).max(axis=1), 1e-12) / (NIBBLE_ZERO - 1)
    (count, size), half = keys.shape, -(-keys.shape[1] // 2)
    levels = np.full((count, 2 * half), NIBBLE_ZERO, np.uint8)
    levels[:, :size] = np.rint(keys / scales[:, None]) + NIBBLE_ZERO
    low, high = levels[:, :half], levels[:, half:]
    return Outline(
        keys=(low | high << 4).tobytes(),
        key_scales=scales.astype("<f4").tobytes(),
        node=views.node.scales.data + views.node.values.data,
    )


def key_spans(
    table: RowTable, serials: Integers, read: Callable[[Integers], Iterable[Outline]]
) -> Spans:
    """Give where the keys of contents are in a table, once it has taken in those that it lacks."""
    spans = table.spans(serials)
    if spans.ends.all():
        return spans
    for batch in map(np.array, batched(serials[spans.ends == 0].tolist(), _BATCH, strict=False)):
        outlines = list(read(batch))
        counts = np.array([len(each.key_scales) // 4 for each in outlines])
        packed = _joined([each.keys for each in outlines], np.uint8).reshape(counts.sum(), -1)
        levels = np.hstack([packed & 15, packed >> 4])[:, : table.size].view(np.int8) - NIBBLE_ZERO
        scales = _joined([each.key_scales for each in outlines], "<f4")
        table.add(batch, counts, levels, scales)
    return table.spans(serials)


def _joined(pieces: Collection[bytes], dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(b"".join(pieces), dtype)
