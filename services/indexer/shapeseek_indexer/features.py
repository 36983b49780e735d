"""What the second stage of a search reads of its candidates."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from shapeseek.errors import InvalidInputError
from shapeseek.telemetry import stage
from shapeseek.v1.features_pb2 import Channel, Vectors
from shapeseek.v1.indexer_pb2 import (
    AlignViewsRequest,
    AlignViewsResponse,
    GetFeaturesResponse,
    GetNodesResponse,
)
from shapeseek.wire import pack_tensor
from shapeseek_indexer.library import Library
from shapeseek_indexer.packing import CHANNELS
from shapeseek_indexer.views import VIEWED_CHANNELS, Views, check_size, view_query


def get_features(
    library: Library, contents: Sequence[str], channels: Sequence[Channel.ValueType]
) -> GetFeaturesResponse:
    with library.view() as state:
        spaces = {each: space for each in contents if (space := state.spaces_by_content.get(each))}
    names = [name for channel, name in CHANNELS.items() if channel in channels or not channels]
    response = GetFeaturesResponse()
    for space in set(spaces.values()):
        wanted = [content for content in spaces if spaces[content] == space]
        for name in names:
            with stage("indexer.features"):
                found = library.stores.features.get(space, wanted, name)
            for content, data in found.items():
                getattr(response.features[content], name).MergeFromString(data)
    for content in spaces:
        response.features.get_or_create(content)  # it is not gone, though it lacks these channels
    return response


def get_nodes(
    library: Library, contents: Sequence[str], channel: Channel.ValueType
) -> GetNodesResponse:
    name = CHANNELS.get(channel, "")
    if name not in VIEWED_CHANNELS:
        raise InvalidInputError("only the contour and the semantic channel have nodes")
    with library.view() as state:
        having, values, scales = state.entries.nodes[name].at(state.entries.ids.serials(contents))
    if not having.any():
        return GetNodesResponse()
    nodes = Vectors(values=pack_tensor(values, np.int8), scales=pack_tensor(scales, np.float32))
    return GetNodesResponse(contents=compress(contents, having.tolist()), nodes=nodes)


def align_views(views: Views, request: AlignViewsRequest) -> AlignViewsResponse:
    channel, contents = CHANNELS.get(request.channel, ""), request.contents[:]
    query = view_query(channel, request.query)
    with views.library.view() as state:
        entries, space = state.entries, state.header.space
        serials = entries.ids.serials(contents)
        # The last place stands for the contents that are gone.
        having = entries.serials_by_channel[channel].mask(state.header.next_serial + 1)[serials]
    scores = np.full(len(contents), np.nan)
    if having.any():
        check_size(entries, channel, query)
        scores[having] = views.align(channel, query, serials[having], space=space)
    return AlignViewsResponse(scores=scores.tolist())
