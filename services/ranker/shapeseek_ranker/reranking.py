"""Spreads the best candidates' scores to the models that resemble them."""

from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Booleans, Floats, unit_rows
from shapeseek.presets import Channel, QueryKind
from shapeseek_ranker.emr import anchor_graph, neighbour_graph
from shapeseek_ranker.models import Model
from shapeseek_ranker.settings import Settings

# A model seeds the graph with exp(sharpness × score). A mesh's best matches are the most sure.
_SHARPNESS = {"sketch": 1.2, "photo": 1.2, "text": 1.2, "mesh": 2.0}
# Seeds weaker than e to this power would be lost in the solver's tolerance.
_WEAKEST_SEED = -10.0
# At 1 the ranking would be that of the spread alone. Less keeps the nearest model first more often.
_GRAPH_WEIGHT = 0.9


def graph_nodes(models: Sequence[Model], channels: Sequence[Channel]) -> Floats:
    """Give a unit vector (N, G) for each model: its channels' nodes, side by side."""
    blocks = [np.zeros((len(models), 0), np.float32)]
    for channel in channels:
        nodes = {row: model[channel].node for row, model in enumerate(models) if channel in model}
        if nodes:
            block = np.zeros((len(models), len(next(iter(nodes.values())))), np.float32)
            block[list(nodes)] = list(nodes.values())
            blocks.append(block)
    return unit_rows(np.hstack(blocks))


def graph_gain(
    scores: Floats, nodes: Floats, settings: Settings, *, kind: QueryKind, muted: Booleans
) -> Floats:
    """Give (N,): what spreading adds to each standard score. `muted` models spread nothing."""
    # In a handful of models all are each other's nearest, which says nothing of what is alike.
    nearest = min(settings.nearest, max(2, len(nodes) // 8))
    if settings.reranking == "emr":
        graph = anchor_graph(nodes, anchors=settings.anchors, nearest=nearest)
    else:
        graph = neighbour_graph(nodes, nearest=nearest)
    seeds = np.exp(np.maximum(_SHARPNESS[kind] * (scores - scores.max()), _WEAKEST_SEED))
    spread = np.maximum(graph.spread(seeds * ~muted, alpha=settings.alpha), seeds)
    return _GRAPH_WEIGHT * np.log(spread / seeds) / _SHARPNESS[kind]
