"""Manifold ranking (Zhou et al. 2003) and its efficient form, EMR (Xu et al. 2011).

Both spread seed scores y over a graph with normalised weights S, giving (I − αS)⁻¹y. Manifold
ranking joins each node to its nearest neighbours. EMR ties each node to its nearest anchors, so
that S = HHᵀ for a sparse H.

Departures from Xu et al.: the nodes are one search's candidates, so a model counts as soon as it
is added. They are fewer than the 1,000 anchors, so each is an anchor. Conjugate gradients replace
the frozen inverse, which would cost more to build.
"""

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers

_TOLERANCE = 1e-5


def emr(likeness: Floats, seeds: Floats, *, nearest: int, alpha: float) -> Floats:
    """Spread seeds (N,), given the cosines (N, A) between nodes and anchors."""
    anchors, ties = anchor_weights(likeness, nearest=nearest)
    degrees = (ties * np.bincount(anchors.ravel(), ties.ravel())[anchors]).sum(axis=1)
    return _solve(anchors, ties / np.sqrt(degrees)[:, None], seeds.astype(float), alpha)


def anchor_weights(likeness: Floats, *, nearest: int) -> tuple[Integers, Floats]:
    """Give Z as each node's nearest anchors and its weights on them, both (N, nearest)."""
    anchors, squared = _nearest(likeness, nearest)
    # The margin keeps a row of equal distances, as among duplicates, from weighing nothing.
    epanechnikov = 1 - squared / (squared[:, -1:] * (1 + 1e-4) + 1e-5)
    return anchors, epanechnikov / epanechnikov.sum(axis=1, keepdims=True)


def manifold_ranking(likeness: Floats, seeds: Floats, *, nearest: int, alpha: float) -> Floats:
    """Spread seeds (N,) exactly, over Gaussian weights between nodes with cosines (N, N)."""
    neighbours, squared = _nearest(likeness, nearest + 1)
    edges = np.zeros(likeness.shape)
    reach = max(float(squared[:, -1].mean()), 1e-9)
    np.put_along_axis(edges, neighbours, np.exp(-squared / reach), axis=1)
    np.fill_diagonal(edges, 0)
    edges = np.maximum(edges, edges.T)
    scale = np.maximum(edges.sum(axis=1), 1e-12) ** -0.5
    return np.linalg.solve(np.eye(len(edges)) - alpha * edges * np.outer(scale, scale), seeds)


def _nearest(likeness: Floats, count: int) -> tuple[Integers, Floats]:
    """Give each row's nearest columns and their squared distances, both (N, count), ascending."""
    columns, cosines = most_alike(likeness, count)
    return columns, np.maximum(2 - 2 * cosines, 0)


@njit(cache=True, nogil=True)
def most_alike(likeness: Floats, count: int) -> tuple[Integers, Floats]:
    """Give the columns and values, both (N, count), of each row's largest values, descending."""
    count = min(count, likeness.shape[1])
    columns = np.zeros((len(likeness), count), np.int64)
    values = np.full((len(likeness), count), -np.inf)
    for row in range(len(likeness)):
        least = -np.inf
        for column in range(likeness.shape[1]):
            value = likeness[row, column]
            if value > least:
                place = count - 1
                while place and values[row, place - 1] < value:
                    values[row, place] = values[row, place - 1]
                    columns[row, place] = columns[row, place - 1]
                    place -= 1
                values[row, place], columns[row, place] = value, column
                least = values[row, count - 1]
    return columns, values


@njit(cache=True, nogil=True)
def _solve(anchors: Integers, factor: Floats, seeds: Floats, alpha: float) -> Floats:
    """Solve (I − αHHᵀ) f = seeds. Compiled, as each step takes only microseconds."""
    scores, residual, direction = np.zeros_like(seeds), seeds.copy(), seeds.copy()
    error = (residual**2).sum()
    enough = _TOLERANCE**2 * error
    while error > enough:
        applied = direction - alpha * _through_anchors(anchors, factor, direction)
        step = error / (direction * applied).sum()
        scores += step * direction
        residual -= step * applied
        error, previous = (residual**2).sum(), error
        direction = residual + error / previous * direction
    return scores


@njit(cache=True, nogil=True)
def _through_anchors(anchors: Integers, factor: Floats, scores: Floats) -> Floats:
    """Give HHᵀ scores, where row n of H has `factor[n]` in the columns `anchors[n]`."""
    gathered, spread = np.zeros(anchors.max() + 1), np.zeros_like(scores)
    for node, tie in np.ndindex(anchors.shape):
        gathered[anchors[node, tie]] += factor[node, tie] * scores[node]
    for node, tie in np.ndindex(anchors.shape):
        spread[node] += factor[node, tie] * gathered[anchors[node, tie]]
    return spread
