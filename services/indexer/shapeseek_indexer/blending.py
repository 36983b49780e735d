"""Scores contents in two channels at once, so that candidates are chosen as they are ranked."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeseek.arrays import Floats, Integers
from shapeseek.errors import InvalidInputError
from shapeseek.v1 import indexer_pb2
from shapeseek_indexer.alignment import Query
from shapeseek_indexer.packing import CHANNELS
from shapeseek_indexer.scope import Scope
from shapeseek_indexer.views import check_size, view_query


@dataclass(frozen=True)
class Blend:
    """The message `Blend`, checked. `channel` and `query` are those of the fit that is added."""

    scope: Scope
    node_share: float
    channel: str
    query: Query
    weight: float

    @classmethod
    def from_message(cls, scope: Scope, blend: indexer_pb2.Blend) -> Self:
        if not (0 <= blend.node_share <= 1 and math.isfinite(blend.weight)):
            raise InvalidInputError("a blend needs a share between 0 and 1, and a finite weight")
        channel = CHANNELS.get(blend.channel, "")
        query = view_query(channel, blend.views)
        check_size(scope.entries, channel, query)
        return cls(scope, blend.node_share, channel, query, blend.weight)

    def rough_addend(self, serials: Integers) -> Floats:
        """Give (N,): about what the other channel adds, by its keys at four bits a number."""
        fits = np.full(len(serials), np.nan)
        with self.scope.library.view(refresh=False):
            if not (having := self.scope.having(self.channel)[serials]).any():
                return self._weighed(fits)
            coarse = self.scope.entries.coarse_keys(self.channel, serials[having])
        fits[having] = coarse.scores(self.query)
        return self._weighed(fits)

    def fits(self, serials: Integers) -> Floats:
        """Give (N,): the fits in the other channel, or NaN."""
        scope, fits = self.scope, np.full(len(serials), np.nan)
        with scope.library.view(refresh=False):
            having = scope.having(self.channel)[serials]
        fits[having] = scope.views.align(
            self.channel, self.query, serials[having], space=scope.space
        )
        return fits

    def scores(self, own_fits: Floats, wholes: Floats, added_fits: Floats) -> Floats:
        return own_fits + self.node_share * (wholes - own_fits) + self._weighed(added_fits)

    def _weighed(self, fits: Floats) -> Floats:
        known = ~np.isnan(fits)
        return self.weight * np.where(known, fits, fits[known].mean() if known.any() else 0)


def node_products(scope: Scope, channel: str, serials: Integers, key: Floats) -> Floats:
    """Give (N,): the product of each content's node with a key, or 0 if it has none."""
    with scope.library.view(refresh=False):
        having, values, scales = scope.entries.nodes[channel].at(serials)
    products = np.zeros(len(serials))
    if having.any():
        products[having] = values.astype(np.float32) @ key * scales
    return products
