"""Spreads the best candidates' scores to the models that resemble them."""

from collections.abc import Mapping, Sequence

import numpy as np

from shapeseek.arrays import Floats, unit_rows
from shapeseek.presets import Channel
from shapeseek_ranker.emr import anchor_graph, neighbour_graph
from shapeseek_ranker.models import Model
from shapeseek_ranker.settings import Settings


def graph_nodes(models: Sequence[Model], shares: Mapping[Channel, float]) -> Floats:
    """Give a unit vector (N, G) for each model: its channels' nodes, side by side."""
    blocks = []
    for channel, share in shares.items():
        nodes = {row: model[channel].node for row, model in enumerate(models) if channel in model}
        if nodes:
            block = np.zeros((len(models), len(next(iter(nodes.values())))), np.float32)
            block[list(nodes)] = list(nodes.values())
            blocks.append(block * share**0.5)
    return unit_rows(np.hstack(blocks))


def graph_scores(scores: Floats, nodes: Floats, settings: Settings) -> Floats:
    if settings.reranking == "emr":
        graph = anchor_graph(nodes, anchors=settings.anchors, nearest=settings.nearest)
    else:
        graph = neighbour_graph(nodes, nearest=settings.nearest)
    seeds = np.exp(settings.seed_sharpness * (scores - scores.max()))
    spread = graph.spread(seeds, alpha=settings.alpha)
    return settings.graph_weight * np.log(np.maximum(spread, 1e-9))
