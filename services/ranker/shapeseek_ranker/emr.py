"""Manifold ranking (Zhou et al. 2003) and its efficient form, EMR (Xu et al. 2011).

Both spread seed scores y over a graph with normalised weights S, giving (I − αS)⁻¹y. Manifold
ranking joins each node to its nearest neighbours. EMR ties each node to its nearest anchors, so
that S = HHᵀ for a sparse H.

Departures from Xu et al.: the nodes are one search's candidates, so a model counts as soon as it
is added; and conjugate gradients replace the frozen inverse, which would cost more to build.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator, cg

from shapeseek.arrays import Floats, Integers


@dataclass(frozen=True)
class Graph:
    """Holds S, (N, N), symmetric, with eigenvalues of at most 1."""

    weights: LinearOperator

    def spread(self, seeds: Floats, *, alpha: float) -> Floats:
        """Solve (I − αS) f = seeds, both (N,)."""
        system = LinearOperator(
            self.weights.shape, lambda f: f - alpha * self.weights.matvec(f), dtype=float
        )
        return cg(system, seeds.astype(float), rtol=1e-5)[0]


def anchor_graph(nodes: Floats, *, anchors: int = 1000, nearest: int = 5) -> Graph:
    """Build EMR's graph on (N, G) nodes. With no more nodes than anchors, each is an anchor."""
    ties = anchor_weights(nodes, _choose_anchors(nodes, anchors), nearest=nearest)
    degrees = ties @ ties.sum(axis=0)
    factor = sparse.diags_array(degrees**-0.5) @ ties
    transposed = factor.T.tocsr()
    shape = (len(nodes), len(nodes))
    return Graph(LinearOperator(shape, lambda f: factor @ (transposed @ f), dtype=float))


def anchor_weights(nodes: Floats, anchors: Floats, *, nearest: int) -> sparse.csr_array:
    """Give Z, (N, A): each node's weights on its nearest anchors, which sum to 1."""
    columns, squared = _nearest(nodes, anchors, nearest)
    weights = epanechnikov(squared)
    return _sparse_rows(weights / weights.sum(axis=1, keepdims=True), columns, len(anchors))


def neighbour_graph(nodes: Floats, *, nearest: int = 5) -> Graph:
    """Build exact manifold ranking's graph: Gaussian weights between nearest neighbours."""
    columns, squared = _nearest(nodes, nodes, nearest + 1)
    weights = np.exp(-squared / max(float(squared[:, -1].mean()), 1e-9))
    weights[columns == np.arange(len(nodes))[:, None]] = 0
    edges = _sparse_rows(weights, columns, len(nodes))
    edges = edges.maximum(edges.T)
    scale = sparse.diags_array(np.maximum(edges.sum(axis=1), 1e-12) ** -0.5)
    return Graph(aslinearoperator(scale @ edges @ scale))


def epanechnikov(squared: Floats) -> Floats:
    """Weigh rows of ascending squared distances by 0.75·(1 − (d / d_s)²), d_s being the last."""
    # The margin keeps a row of equal distances, as among duplicates, from weighing nothing.
    return 0.75 * (1 - squared / (squared[..., -1:] * (1 + 1e-4) + 1e-5))


def _choose_anchors(nodes: Floats, count: int) -> Floats:
    if len(nodes) <= count:
        return nodes
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return (
            KMeans(count, init="random", max_iter=10, n_init=1, random_state=0)
            .fit(nodes)
            .cluster_centers_
        )


def _nearest(nodes: Floats, targets: Floats, count: int) -> tuple[Integers, Floats]:
    """Give each node's nearest targets and their squared distances, both (N, count), ascending."""
    count = min(count, len(targets))
    squared = nodes @ targets.T
    squared *= -2
    squared += np.einsum("ij,ij->i", targets, targets)
    columns = np.argpartition(squared, count - 1, axis=1)[:, :count]
    squared = np.take_along_axis(squared, columns, axis=1)
    squared += np.einsum("ij,ij->i", nodes, nodes)[:, None]
    order = np.argsort(squared, axis=1)
    return (
        np.take_along_axis(columns, order, axis=1),
        np.take_along_axis(np.maximum(squared, 0), order, axis=1).astype(float),
    )


def _sparse_rows(values: Floats, columns: Integers, width: int) -> sparse.csr_array:
    starts = np.arange(len(values) + 1) * values.shape[1]
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(len(values), width))
