"""Spreads the best candidates' scores to the models that resemble them."""

from collections.abc import Mapping

import numpy as np

from shapeseek.arrays import Booleans, Floats
from shapeseek.presets import Channel, QueryKind
from shapeseek_ranker.emr import emr, manifold_ranking, most_alike
from shapeseek_ranker.settings import Settings

# A model seeds the graph with exp(sharpness × score). A mesh's best matches are the most sure.
_SHARPNESS = {"sketch": 1.6, "photo": 1.2, "text": 1.2, "mesh": 2.5}
# Seeds weaker than e to this power would be lost in the solver's tolerance.
_WEAKEST_SEED = -10.0
# At 1 the ranking would be that of the spread alone. Less keeps the nearest model first more often.
_GRAPH_WEIGHT = 0.9
_SMOOTHING_NEIGHBOURS = 5
# A neighbour's say falls with this power of its cosine.
_SMOOTHING_POWER = 4


def mutual_likeness(nodes: Mapping[Channel, Floats], weights: Mapping[Channel, float]) -> Floats:
    """Give the cosines (N, N) between models, each taken as its nodes (N, G) side by side."""
    joined = np.hstack(
        [rows * weights[each] ** 0.5 for each, rows in nodes.items() if each in weights]
    )
    likeness = joined @ joined.T
    scales = np.maximum(likeness.diagonal(), 1e-12) ** -0.5
    likeness *= scales
    likeness *= scales[:, None]
    np.fill_diagonal(likeness, 1)
    return likeness


def graph_gain(
    scores: Floats, likeness: Floats, settings: Settings, *, kind: QueryKind, muted: Booleans
) -> Floats:
    """Give (N,): what spreading adds to each standard score. `muted` models leave the graph."""
    if muted.any():
        # A bad hit often lies between two kinds, and would pass the scores of one to the other.
        likeness = likeness - muted[:, None] - muted
        np.fill_diagonal(likeness, 1)
    # In a handful of models all are each other's nearest, which says nothing of what is alike.
    nearest = min(settings.nearest, max(2, len(scores) // 8))
    smooth = scores
    if settings.smooths_sketches and kind == "sketch":
        smooth = _smoothed(scores, likeness, min(_SMOOTHING_NEIGHBOURS, nearest - 1))
    # A mesh may be in the library, and its own score would drown every other seed.
    strongest = np.sort(smooth)[-2:][0] if kind == "mesh" else smooth.max()
    seeds = np.exp(np.clip(_SHARPNESS[kind] * (smooth - strongest), _WEAKEST_SEED, 0))
    method = emr if settings.reranking == "emr" else manifold_ranking
    spread = method(likeness, seeds * ~muted, nearest=nearest, alpha=settings.alpha)
    gain = np.log(np.maximum(spread, seeds) / seeds) / _SHARPNESS[kind]
    return smooth - scores + _GRAPH_WEIGHT * gain


def _smoothed(scores: Floats, likeness: Floats, count: int) -> Floats:
    """Average each score with its neighbours', which evens out the luck of a model's few views."""
    nearest, cosines = most_alike(likeness, count + 1)
    neighbours = nearest[:, 1:]
    shares = np.maximum(cosines[:, 1:], 0) ** _SMOOTHING_POWER
    return (scores + (shares * scores[neighbours]).sum(axis=1)) / (1 + shares.sum(axis=1))
