"""Retires what nothing refers to any more, and erases it after a while."""

import logging
import threading
from collections.abc import Sequence
from itertools import batched

import numpy as np

from shapeseek.errors import ShapeseekError
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import deposits, postings
from shapeseek_indexer.identifiers import serial_of
from shapeseek_indexer.interfaces import Stores
from shapeseek_indexer.library import Library
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State

_INTERVAL_SECONDS = 30
_BATCH = 256
# Compacting rewrites every list, so it waits until this many contents, and this share, are dead.
_COMPACT_AFTER = 64
_COMPACT_SHARE = 0.1

_log = logging.getLogger(__name__)


class Sweeper:
    """Sweeps in the background. Any number of indexers may do so at once."""

    def __init__(self, library: Library) -> None:
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(library,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self, library: Library) -> None:
        while not self._stopped.wait(_INTERVAL_SECONDS):
            try:
                sweep(library)
            except ShapeseekError as error:
                if not self._stopped.is_set():
                    _log.warning("sweeping is put off: %s", error)


def sweep(library: Library) -> None:
    with library.view() as state:
        # An encoding has the id of its first content, and is in use while an entry shows that.
        state.unsettled = state.unsettled.difference(state.entries.names_by_content)
        unsettled = list(state.unsettled)
    for batch in batched(unsettled, _BATCH, strict=False):
        unused, now = _unused(library, batch), library.now()
        due = [each for each in unused if each.stage == each.STAGE_RETIRED and each.expires <= now]
        if due:
            _erase(library, due)
        _retire(library, [each.id for each in unused])
    with library.view() as state:
        threshold = max(_COMPACT_AFTER, _COMPACT_SHARE * len(state.spaces_by_content))
        is_due = state.header.erased >= threshold
    if is_due:
        compact_postings(library)


def compact_postings(library: Library) -> None:
    with library.view() as state:
        header, known = state.header, list(state.spaces_by_content)
    # The last place stands for every serial that is given out from now on.
    dead = np.ones(header.next_serial + 1, bool)
    dead[[*map(serial_of, known), header.next_serial]] = False
    postings.compact(library.stores.postings, header.space, lambda s: dead.take(s, mode="clip"))

    def decide(_: State, edit: Edit) -> None:
        edit.header.erased = max(0, edit.header.erased - header.erased)

    library.commit(decide)


def whole_in_use(state: State) -> list[Deposit]:
    """List the deposits that the library, as it stands, is made of."""
    whole = (each for each in state.deposits.values() if each.stage == Deposit.STAGE_WHOLE)
    return [deposit for deposit in whole if _is_in_use(state, deposit)]


def drop_space(stores: Stores, space: str) -> None:
    for store in (stores.vectors, stores.postings, stores.features):
        store.drop(space)


def _unused(library: Library, identifiers: Sequence[str]) -> list[Deposit]:
    """Give those deposits that are not whole and in use. The others need no look until a change."""
    unused = []
    with library.view(refresh=False) as state:
        for deposit in filter(None, map(state.deposits.get, identifiers)):
            if deposit.stage == Deposit.STAGE_WHOLE and _is_in_use(state, deposit):
                state.unsettled.discard(deposit.id)
            else:
                unused.append(deposit)
    return unused


def _should_retire(state: State, deposit: Deposit, now: float) -> bool:
    if deposit.stage == Deposit.STAGE_RETIRED or now < state.header.pinned_until:
        return False
    if deposit.stage == Deposit.STAGE_WRITING:
        return deposit.expires <= now
    space = state.deposits.get(deposit.space)
    is_being_filled = space is not None and space.stage == Deposit.STAGE_WRITING
    return not (is_being_filled or _is_in_use(state, deposit))


def _is_in_use(state: State, deposit: Deposit) -> bool:
    if deposit.kind == Deposit.KIND_VOCABULARY:
        return deposit.id == state.header.space
    if deposit.kind == Deposit.KIND_CLASSES:
        return deposit.digest == state.header.generation.classes
    names = state.items_by_digest.get(deposit.digest, ())
    if deposit.kind == Deposit.KIND_ENCODING:
        return bool(names) and deposit.space == state.header.space
    return any(not state.items[name].referenced for name in names)


def _retire(library: Library, identifiers: Sequence[str]) -> None:
    def decide(state: State, edit: Edit) -> None:
        now = library.now()
        for deposit in map(state.deposits.get, identifiers):
            if deposit and _should_retire(state, deposit, now):
                expires = now + deposits.GRACE_SECONDS
                edit.put(deposits.at_stage(deposit, Deposit.STAGE_RETIRED, expires=expires))

    library.commit(decide)


def _erase(library: Library, retired: Sequence[Deposit]) -> None:
    """Erase the data first and the records last, so that a crash only means doing it again."""
    stores = library.stores
    for deposit in retired:
        for path in deposits.paths_of(deposit):
            stores.files.delete(path)
        if deposit.kind == Deposit.KIND_VOCABULARY:
            drop_space(stores, deposit.id)
    for space in {deposit.space for deposit in retired if deposit.contents}:
        contents = [part.id for each in retired if each.space == space for part in each.contents]
        stores.vectors.delete(space, contents)
        stores.features.delete(space, contents)

    def decide(state: State, edit: Edit) -> None:
        for deposit in retired:
            if deposit.id in state.deposits:
                edit.remove(deposit)
                if deposit.space == state.header.space:
                    edit.header.erased += len(deposit.contents)

    library.commit(decide)
