"""Spreads the best candidates' scores to the models that resemble them."""

from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Booleans, Floats
from shapeseek.presets import QueryKind
from shapeseek_ranker.emr import emr, manifold_ranking
from shapeseek_ranker.settings import Settings

# A model seeds the graph with exp(sharpness × score). A mesh's best matches are the most sure.
_SHARPNESS = {"sketch": 1.2, "photo": 1.2, "text": 1.2, "mesh": 2.0}
# Seeds weaker than e to this power would be lost in the solver's tolerance.
_WEAKEST_SEED = -10.0
# At 1 the ranking would be that of the spread alone. Less keeps the nearest model first more often.
_GRAPH_WEIGHT = 0.9


def mutual_likeness(nodes: Sequence[Floats]) -> Floats:
    """Give the cosines (N, N) between models, each taken as its nodes (N, G) side by side."""
    joined = np.hstack(nodes)
    likeness = joined @ joined.T
    scales = np.maximum(likeness.diagonal(), 1e-12) ** -0.5
    likeness *= scales
    likeness *= scales[:, None]
    np.fill_diagonal(likeness, 1)
    return likeness


def graph_gain(
    scores: Floats, likeness: Floats, settings: Settings, *, kind: QueryKind, muted: Booleans
) -> Floats:
    """Give (N,): what spreading adds to each standard score. `muted` models spread nothing."""
    # In a handful of models all are each other's nearest, which says nothing of what is alike.
    nearest = min(settings.nearest, max(2, len(scores) // 8))
    seeds = np.exp(np.maximum(_SHARPNESS[kind] * (scores - scores.max()), _WEAKEST_SEED))
    method = emr if settings.reranking == "emr" else manifold_ranking
    spread = method(likeness, seeds * ~muted, nearest=nearest, alpha=settings.alpha)
    return _GRAPH_WEIGHT * np.log(np.maximum(spread, seeds) / seeds) / _SHARPNESS[kind]
