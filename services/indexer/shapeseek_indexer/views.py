"""Aligns a query with the views of contents, which the indexer holds in memory for that.

A search reads the views that it lacks from the feature store, and sets a thread to read all others.
So a score never depends on what is held: only the time does.
"""

import logging
import threading
from typing import NamedTuple

import numpy as np
from prometheus_client import Gauge

from shapeseek.arrays import Floats, Integers
from shapeseek.errors import ConflictError, InvalidInputError, ShapeseekError
from shapeseek.machine import memory_limit
from shapeseek.telemetry import stage
from shapeseek.v1.features_pb2 import ViewVectors
from shapeseek.v1.indexer_pb2 import ViewQuery
from shapeseek_indexer.alignment import Query, align
from shapeseek_indexer.columns import RowTable
from shapeseek_indexer.entries import Entries
from shapeseek_indexer.library import Library
from shapeseek_indexer.packing import unpack_keys
from shapeseek_indexer.state import State

VIEWED_CHANNELS = ("contour", "semantic")
# The share of the machine's or the container's memory that views may take.
_MEMORY_SHARE = 0.4
_BATCH = 128
_CLOSING_SECONDS = 5

_LOADING = Gauge("shapeseek_views_loading", "Channels whose views are being read into memory.")
_log = logging.getLogger(__name__)


class _Read(NamedTuple):
    """Which of the contents that were asked for have views, and the rest of `RowTable.add`."""

    places: Integers
    counts: Integers
    levels: Integers
    scales: Floats


def view_query(channel: str, message: ViewQuery) -> Query:
    if channel not in VIEWED_CHANNELS:
        raise InvalidInputError("only the contour and the semantic channel have views")
    if not 0 <= message.keep <= 1:
        raise InvalidInputError(f"keep must lie between 0 and 1, not {message.keep:g}")
    return Query(unpack_keys(message.rows), message.keep if message.HasField("keep") else None)


def check_size(entries: Entries, channel: str, query: Query) -> None:
    size, given = entries.dimensions.get(channel), query.rows.shape[1]
    if size and given != size:
        raise InvalidInputError(f"{channel} vectors have {size} numbers here, not {given}")


class Views:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._budget = _MEMORY_SHARE * memory_limit()
        self._loaders: dict[str, threading.Thread] = {}
        self._closed = False

    def align(self, channel: str, query: Query, serials: Integers, *, space: str) -> Floats:
        """Score (N,) contents that have the channel. One whose views are gone gets NaN."""
        scores = np.full(len(serials), np.nan, np.float32)
        if not len(serials):
            return scores
        with self.library.view(refresh=False) as state:
            if state.header.space != space:
                raise ConflictError("the library was rebuilt during the search; try again")
            table = _table(state, channel)
            blocks, spans = table.blocks, table.spans(serials)
        held = spans.ends > 0
        with stage("indexer.align"):
            scores[held] = align(query, blocks, spans.at(held))
        lacking = np.flatnonzero(~held)
        for start in range(0, len(lacking), _BATCH):
            places = lacking[start : start + _BATCH]
            read, passing = self._read(channel, table, serials[places]), RowTable(table.size)
            passing.add(*read)
            scores[places[read.places]] = align(query, passing.blocks, passing.spans(read.places))
        if len(lacking):
            self._start_loading(channel)
        return scores

    def wait_until_loaded(self, seconds: float | None = None) -> None:
        for loader in list(self._loaders.values()):
            loader.join(seconds)

    def close(self) -> None:
        self._closed = True
        self.wait_until_loaded(_CLOSING_SECONDS)

    def _read(self, channel: str, table: RowTable, serials: Integers) -> _Read:
        """Read the views of contents from the store, and hold them too if there is room."""
        with self.library.view(refresh=False) as state:
            space = state.header.space
            contents = state.entries.ids.at(serials)
        with stage("indexer.features"):
            stored = self.library.stores.features.get(space, list(filter(None, contents)), channel)
        read = _unpacked([stored.get(each) for each in contents], table.size)
        found, counts = serials[read.places], read.counts
        with self.library.view(refresh=False) as state:
            if self._has_room(state) and (new := table.spans(found).ends == 0).any():
                if not table.contents:  # so that it need not be copied as it fills
                    expected = 1.5 * counts.mean() * len(state.entries.names_by_content)
                    table.reserve(round(min(expected, 1.1 * self._budget / table.size)))
                rows = slice(None) if new.all() else new.repeat(counts)
                table.add(found[new], counts[new], read.levels[rows], read.scales[rows])
        return read

    def _has_room(self, state: State) -> bool:
        return sum(each.blocks.values.nbytes for each in state.held_views.values()) < self._budget

    def _start_loading(self, channel: str) -> None:
        with self.library.view(refresh=False) as state:
            if channel in self._loaders or not self._has_room(state):
                return
            table, count = _table(state, channel), state.header.next_serial
            serials = np.flatnonzero(state.entries.serials_by_channel[channel].mask(count))
            if len(serials := serials[table.spans(serials).ends == 0]):
                _LOADING.inc()
                loader = threading.Thread(target=self._load, args=(channel, table, serials))
                loader.daemon = True
                loader.start()  # It waits for the lock, so it cannot end before it is listed.
                self._loaders[channel] = loader

    def _load(self, channel: str, table: RowTable, serials: Integers) -> None:
        try:
            for start in range(0, len(serials), _BATCH):
                with self.library.view(refresh=False) as state:
                    if self._closed or state.held_views.get(channel) is not table:
                        return
                    if not self._has_room(state):
                        _log.warning("not all views fit in memory, so searches will be slower")
                        return
                self._read(channel, table, serials[start : start + _BATCH])
        except ShapeseekError as error:
            _log.warning("reading the views is put off: %s", error)
        finally:
            del self._loaders[channel]
            _LOADING.dec()


def _table(state: State, channel: str) -> RowTable:
    table = state.held_views.get(channel)
    # Removed contents keep their rows, until they have a third of all.
    if table is None or table.contents > 1.5 * len(state.entries.names_by_content):
        table = state.held_views[channel] = RowTable(state.entries.dimensions[channel])
    return table


def _unpacked(stored: list[bytes | None], size: int) -> _Read:
    """Unpack the sound ones among some serialised `ViewVectors`."""
    places, values, scales = [], [], []
    for place, data in enumerate(stored):
        vectors = ViewVectors.FromString(data or b"").vectors
        numbers, factors = vectors.values.data, vectors.scales.data
        if factors and not len(factors) % 4 and len(numbers) == len(factors) // 4 * size:
            places.append(place)
            values.append(numbers)
            scales.append(factors)
    return _Read(
        places=np.array(places, np.int64),
        counts=np.array([len(each) // 4 for each in scales], np.int64),
        levels=np.frombuffer(b"".join(values), np.int8).reshape(-1, size),
        scales=np.frombuffer(b"".join(scales), "<f4"),
    )
