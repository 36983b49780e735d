"""What one search may look at."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeseek.arrays import Booleans, Integers
from shapeseek.v1.library_pb2 import Filter
from shapeseek_indexer.entries import Entries
from shapeseek_indexer.library import Library
from shapeseek_indexer.state import State
from shapeseek_indexer.views import Views


@dataclass(frozen=True)
class Scope:
    """Outside the library's lock, only `ids` and single keys of `entries` are read."""

    library: Library
    views: Views
    space: str
    entries: Entries
    conditions: Filter
    serials: int
    # The contents that the vector store may hold, with those that are removed but not yet erased.
    stored: int
    limit: int

    @classmethod
    def of(cls, views: Views, state: State, conditions: Filter, limit: int) -> Self:
        space, serials = state.header.space, state.header.next_serial
        stored = len(state.spaces_by_content)
        return cls(views.library, views, space, state.entries, conditions, serials, stored, limit)

    def having(self, channel: str) -> Booleans:
        """Say of each serial whether it is shown and has the channel. This needs the lock."""
        return self.entries.serials_by_channel[channel].mask(self.serials)

    def allowed(self, channel: str) -> Integers:
        """Give the serials that have the channel and pass the filter. This needs the lock."""
        mask = self.having(channel)
        if self.conditions.ListFields():
            mask = mask & self.entries.select(self.conditions).serials.mask(self.serials)
        return np.flatnonzero(mask)
