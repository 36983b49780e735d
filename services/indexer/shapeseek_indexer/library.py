"""A library: its stores, and a mirror of its catalogue that every call brings up to date."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from shapeseek.errors import ConflictError
from shapeseek_indexer.interfaces import Stores
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State

_COMMIT_ATTEMPTS = 1_000


class Library:
    def __init__(self, stores: Stores, *, clock: Callable[[], float] = time.time) -> None:
        self.stores = stores
        self.now = clock
        self._state = State()
        self._revision = ""
        self._lock = threading.Lock()
        # Threads of one indexer take turns, so only other indexers can make a commit fail.
        self._write_lock = threading.Lock()

    @contextmanager
    def view(self, *, refresh: bool = True) -> Iterator[State]:
        """Hold the state still. Other calls wait meanwhile, so use no store inside."""
        with self._lock:
            if refresh:
                self._refresh()
            yield self._state

    def commit[Result](self, decide: Callable[[State, Edit], Result]) -> Result:
        """Commit what `decide` makes of the latest state. If that state changes, it runs again."""
        with self._write_lock:
            for _ in range(_COMMIT_ATTEMPTS):
                with self.view() as state:
                    revision, edit = self._revision, Edit(state.header)
                    result = decide(state, edit)
                records = edit.records()
                if not records or self.stores.catalogue.commit(revision, records):
                    return result
        raise ConflictError("other indexers kept changing the library; try again")

    def _refresh(self) -> None:
        changes = self.stores.catalogue.changes(self._revision)
        state = State() if changes.complete else self._state
        if changes.records:
            state.apply(changes.records)
        self._state, self._revision = state, changes.revision
