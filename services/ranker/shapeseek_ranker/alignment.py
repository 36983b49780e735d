"""Scores models by how well their views fit the query (sketch paper, section 2.1).

The paper keeps each model's best 20% of views and hands them all to EMR. Here they are averaged
into one score, the better views weighing more, because EMR's nodes are models.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers
from shapeseek.features import ViewVectors
from shapeseek.v1 import features_pb2
from shapeseek.wire import unpack_tensor

_QUERY_LEVELS = 4096  # A unit row in int16 with this scale cannot overflow an int32 dot product.
_BLOCK = 25  # The views of this many models stay in a core's cache between joining and use.
_SHARPNESS = 12.0  # A view weighs exp(sharpness × similarity).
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


def align(query: ViewVectors, models: Sequence[StoredViews], *, keep: float) -> Floats:
    """Give each model's score (N,), a mean of cosines.

    Of a sketch's variants, the best one counts for each view, and the best share `keep` of a
    model's views is averaged. When the query is itself a model, each of its keys finds its own
    best view, and those are averaged.
    """
    if not models:
        return np.empty(0, np.float32)
    similarities, starts = _compare(query, models)
    if query.node is None:
        return _pool_best_views(similarities.max(axis=0), starts, keep)
    return np.maximum.reduceat(similarities, starts[:-1], axis=1).mean(axis=0)


def best_views(query: ViewVectors, models: Sequence[StoredViews]) -> list[int]:
    """Give the row of each model's view that fits best."""
    if not models:
        return []
    similarities, starts = _compare(query, models)
    best = np.maximum(similarities.max(axis=0), similarities[0] + _AS_DRAWN_BONUS)
    return [int(best[start:end].argmax()) for start, end in pairwise(starts.tolist())]


def blended_fits(query: ViewVectors, models: Sequence[StoredViews]) -> Floats:
    """Give (N,): the cosine between a sketch and the best blend of each model's nearest views.

    A drawing is seldom made from just the side of a stored view, but lies between a few of them.
    The blend is a ridge regression of the sketch on those views. Most models are symmetric, so the
    sketch's second-best variant, its mirror image as a rule, is a second witness.
    """
    fits = np.zeros(len(models))
    for number, model in enumerate(models):
        views = model.values * model.scales[:, None]
        similarities = query.vectors @ views.T
        variants = np.argsort(-similarities.max(axis=1))[:2]
        own = [_blended_fit(similarities[variant], views) for variant in variants]
        fits[number] = max(own) + _SECOND_VARIANT_SHARE * (min(own) - max(own))
    return fits


def _blended_fit(similarities: Floats, views: Floats) -> float:
    nearest = np.argsort(similarities)[-_BLENDED_VIEWS:]
    gram = views[nearest] @ views[nearest].T + _BLEND_RIDGE * np.eye(len(nearest))
    return float(np.sqrt(similarities[nearest] @ np.linalg.solve(gram, similarities[nearest])))


def _compare(query: ViewVectors, models: Sequence[StoredViews]) -> tuple[Floats, Integers]:
    """Give the cosines (R, V) of the query's rows with all views, and where each model starts."""
    rows = query.vectors if query.node is None else query.keys
    levels = np.rint(rows * _QUERY_LEVELS).astype(np.int16)
    blocks = (models[start : start + _BLOCK] for start in range(0, len(models), _BLOCK))
    similarities = np.hstack([_block_similarities(levels, block) for block in blocks])
    return similarities, np.cumsum([0] + [len(model.scales) for model in models])


def _block_similarities(levels: Integers, models: Sequence[StoredViews]) -> Floats:
    values = np.concatenate([model.values for model in models])
    scales = np.concatenate([model.scales for model in models])
    return _similarities(levels, values, scales / _QUERY_LEVELS)


@njit(cache=True, nogil=True)
def _similarities(rows: Integers, values: Integers, scales: Floats) -> Floats:
    """Dot products (R, V) of rows (R, D) with scaled values (V, D)."""
    products = np.empty((len(rows), len(values)), np.float32)
    for view in range(len(values)):
        for row in range(len(rows)):
            total = np.int32(0)
            for i in range(values.shape[1]):
                # numba widens to 64 bits, and the cast back lets LLVM multiply 16-bit pairs.
                total = np.int32(total + rows[row, i] * values[view, i])
            products[row, view] = total * scales[view]
    return products


@njit(cache=True, nogil=True)
def _pool_best_views(similarities: Floats, starts: Integers, keep: float) -> Floats:
    """Pool similarities (V,), of which model n has those from starts[n] to starts[n + 1]."""
    scores = np.empty(len(starts) - 1, np.float32)
    for model in range(len(scores)):
        own = similarities[starts[model] : starts[model + 1]]
        dropped = len(own) - max(round(keep * len(own)), 1)
        kept = np.partition(own, dropped)[dropped:]
        weights = np.exp(_SHARPNESS * kept)
        scores[model] = (weights * kept).sum() / weights.sum()
    return scores
