"""Candidates for the ranker's second stage, made without an indexer."""

from functools import cache
from types import SimpleNamespace

import numpy as np

from shapeseek.v1 import indexer_pb2
from shapeseek.wire import CHANNEL_NUMBERS, pack_features, pack_vectors, unpack_tensor
from shapeseek_indexer.alignment import align
from shapeseek_indexer.columns import RowTable
from shapeseek_indexer.views import view_query
from shapeseek_ranker.models import ModelSource

CHANNELS = {number: name for name, number in CHANNEL_NUMBERS.items()}


def candidates_of(models, channels, vocabulary):
    """`models` maps contents to their `Features`, in first-stage order."""

    def get_features(request):
        features = {each: pack_features(models[each]) for each in request.contents}
        return indexer_pb2.GetFeaturesResponse(features=features)

    def get_nodes(request):
        views = {
            each: getattr(models[each], CHANNELS[request.channel]) for each in request.contents
        }
        nodes = {content: each.node for content, each in views.items() if each}
        rows = pack_vectors(np.array(list(nodes.values()))) if nodes else None
        return indexer_pb2.GetNodesResponse(contents=nodes, nodes=rows)

    @cache
    def table(channel):
        """Give the views of the models that have a channel, with each one's place as its serial."""
        views = {n: getattr(each, channel) for n, each in enumerate(models.values())}
        return table_of({serial: each.vectors for serial, each in views.items() if each})

    def align_views(request):
        channel = CHANNELS[request.channel]
        spans = table(channel).spans(np.array([serials[each] for each in request.contents]))
        scores, having = np.full(len(spans.ends), np.nan), spans.ends > 0
        query = view_query(channel, request.query)
        scores[having] = align(query, table(channel).blocks, spans.at(having))
        return indexer_pb2.AlignViewsResponse(scores=scores.tolist())

    serials = {content: serial for serial, content in enumerate(models)}
    indexer = SimpleNamespace(GetFeatures=get_features, GetNodes=get_nodes, AlignViews=align_views)
    return ModelSource(indexer).candidates(list(models), channels, vocabulary, voters=len(models))


def table_of(views):
    """Hold the views (V, D) of each serial as an indexer does."""
    stored = pack_vectors(np.vstack(list(views.values())))
    levels, counts = unpack_tensor(stored.values), [len(each) for each in views.values()]
    table = RowTable(levels.shape[1])
    table.add(np.array(list(views)), np.array(counts), levels, unpack_tensor(stored.scales))
    return table
