"""Candidates for the ranker's second stage, made without an indexer."""

from types import SimpleNamespace

import numpy as np

from shapeseek.v1 import indexer_pb2
from shapeseek.wire import CHANNEL_NUMBERS, pack_features, pack_vectors
from shapeseek_ranker.models import ModelSource

CHANNELS = {number: name for name, number in CHANNEL_NUMBERS.items()}


def candidates_of(models, channels, vocabulary, *, aligned=None):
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

    source = ModelSource(SimpleNamespace(GetFeatures=get_features, GetNodes=get_nodes))
    return source.candidates(list(models), channels, vocabulary, aligned=aligned or len(models))
