"""What the second stage of a search reads of its candidates."""

from collections.abc import Sequence

from shapeseek.errors import InvalidInputError
from shapeseek.telemetry import stage
from shapeseek.v1.features_pb2 import Channel
from shapeseek.v1.indexer_pb2 import GetFeaturesResponse, GetNodesResponse
from shapeseek_indexer.library import Library
from shapeseek_indexer.outlines import join_nodes
from shapeseek_indexer.packing import CHANNELS


def get_features(
    library: Library, contents: Sequence[str], channels: Sequence["Channel.ValueType"]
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
    library: Library, contents: Sequence[str], channel: "Channel.ValueType"
) -> GetNodesResponse:
    name = CHANNELS.get(channel, "")
    if name not in ("contour", "semantic"):
        raise InvalidInputError("only the contour and the semantic channel have nodes")
    with library.view() as state:
        nodes = state.entries.nodes(name, contents)
    return GetNodesResponse(contents=nodes, nodes=join_nodes(nodes.values()) if nodes else None)
