"""A close look at the views of a few models. The indexer aligns all the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeseek.arrays import Floats, Integers
from shapeseek.features import ViewVectors
from shapeseek.v1 import features_pb2, indexer_pb2
from shapeseek.wire import pack_vectors, unpack_tensor

# The view that is shown faces the way the sketch was drawn, unless another fits clearly better.
_AS_DRAWN_BONUS = 0.1
_BLENDED_VIEWS = 5
_BLEND_RIDGE = 0.05
_SECOND_VARIANT_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class StoredViews:
    """A model's view vectors as they are stored, a quarter of their size as floats.

    Attributes:
        values: (V, D) int8.
        scales: (V,), which bring each row back to length 1.
    """

    values: Integers
    scales: Floats

    @classmethod
    def from_message(cls, vectors: features_pb2.Vectors) -> Self:
        return cls(unpack_tensor(vectors.values), unpack_tensor(vectors.scales))

    def cosines(self, rows: Floats) -> Floats:
        """Give (R, V) for rows (R, D)."""
        return rows @ self.values.astype(np.float32).T * self.scales


def view_query(query: ViewVectors, *, keep: float) -> indexer_pb2.ViewQuery:
    """Ask for the best share `keep` of a model's views, or for a view for each key of a model."""
    return indexer_pb2.ViewQuery(
        rows=pack_vectors(_rows(query)), keep=keep if query.node is None else None
    )


def best_views(query: ViewVectors, models: Sequence[StoredViews]) -> list[int]:
    """Give the row of each model's view that fits best."""
    rows = _rows(query)
    bonus = _AS_DRAWN_BONUS * np.eye(len(rows), 1, dtype=np.float32)
    return [int((model.cosines(rows) + bonus).argmax()) % len(model.scales) for model in models]


def blended_fits(query: ViewVectors, models: Sequence[StoredViews]) -> Floats:
    """Give (N,): the cosine between a sketch and the best blend of each model's nearest views.

    A drawing is seldom made from just the side of a stored view, but lies between a few of them.
    The blend is a ridge regression of the sketch on those views. Most models are symmetric, so the
    sketch's second-best variant, its mirror image as a rule, is a second witness.
    """
    count, size = min(2, len(query.vectors)), query.vectors.shape[1]
    # Rows of zeros stand in for the views that a model lacks, and add nothing to a blend.
    views = np.zeros((len(models), count, _BLENDED_VIEWS, size), np.float32)
    variants = np.empty((len(models), count), int)
    for number, model in enumerate(models):
        cosines = model.cosines(query.vectors)
        variants[number] = best = (-cosines.max(axis=1)).argsort()[:count]
        nearest = cosines[best].argsort()[:, -_BLENDED_VIEWS:]
        views[number, :, : nearest.shape[1]] = model.values[nearest] * model.scales[nearest, None]
    cosines = views @ query.vectors[variants, :, None]
    gram = views @ views.mT + _BLEND_RIDGE * np.eye(_BLENDED_VIEWS)
    fits = np.sqrt((cosines * np.linalg.solve(gram, cosines)).sum(axis=(2, 3)))
    return fits.max(axis=1) - _SECOND_VARIANT_SHARE * np.ptp(fits, axis=1)


def _rows(query: ViewVectors) -> Floats:
    return query.vectors if query.node is None else query.keys
