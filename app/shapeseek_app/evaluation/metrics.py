"""Retrieval metrics, as the Princeton Shape Benchmark defines them (Shilane et al. 2004)."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from shapeseek.arrays import Booleans, Floats

RECALL_LEVELS = np.linspace(0.05, 1, 20)


@dataclass(frozen=True)
class Metrics:
    """With h(k) relevant models among the first k, and R in all.

    Attributes:
        nn: Nearest neighbour, h(1).
        ft: First tier, h(R) / R.
        st: Second tier, h(2R) / R.
        e: E-measure, the harmonic mean of precision and recall at 32.
        f: The same at 20.
        dcg: Discounted cumulative gain over the whole list, divided by its ideal.
        ap: Average precision, not interpolated. Its mean over queries is mAP.
    """

    nn: float
    ft: float
    st: float
    e: float
    f: float
    dcg: float
    ap: float


def measure(relevant: Booleans, total: int) -> Metrics:
    """Score one ranking. `relevant` is (N,), best first; `total` counts unranked models too."""
    ranks = np.flatnonzero(relevant) + 1

    def hits(depth: int) -> int:
        return int(np.count_nonzero(ranks <= depth))

    return Metrics(
        nn=float(hits(1)),
        ft=hits(total) / total,
        st=hits(2 * total) / total,
        e=2 * hits(32) / (32 + total),
        f=2 * hits(20) / (20 + total),
        dcg=_gain(ranks) / _gain(np.arange(1, total + 1)),
        ap=float(_precisions(relevant).sum() / total),
    )


def mean_metrics(queries: Sequence[Metrics]) -> Metrics:
    return Metrics(*np.mean([astuple(query) for query in queries], axis=0).tolist())


def precision_curve(relevant: Booleans, total: int) -> Floats:
    """Give the best precision at or beyond each of RECALL_LEVELS; 0 where it is never reached."""
    precisions = _precisions(relevant)
    best_beyond = np.append(np.maximum.accumulate(precisions[::-1])[::-1], 0.0)
    hits_needed = np.ceil(RECALL_LEVELS * total - 1e-9).astype(int)
    return best_beyond[np.minimum(hits_needed - 1, len(precisions))]


def _precisions(relevant: Booleans) -> Floats:
    ranks = np.flatnonzero(relevant) + 1
    return np.arange(1, len(ranks) + 1) / ranks


def _gain(ranks: Sequence[int] | np.ndarray) -> float:
    # Ranks 1 and 2 both weigh 1.
    return float((1 / np.log2(np.maximum(ranks, 2))).sum())
