"""What the second stage reads of its candidates. A content never changes, so none goes stale."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from cachetools import LRUCache

from shapeseek.arrays import Floats, Integers
from shapeseek.features import ViewVectors
from shapeseek.limits import MEBIBYTE
from shapeseek.presets import Channel
from shapeseek.v1 import features_pb2, indexer_pb2, indexer_pb2_grpc, library_pb2
from shapeseek.vocabulary import Vocabulary
from shapeseek.wire import CHANNEL_NUMBERS, pack_camera, unpack_tensor, unpack_vectors, unpack_words
from shapeseek_ranker.alignment import StoredViews, view_query
from shapeseek_ranker.voting import WeighedWords, weigh

_CACHE_BYTES = 256 * MEBIBYTE
_OVERHEAD_BYTES = 1024
# One large answer costs twice as much as a few smaller ones, in fresh pages of memory.
_BATCH = 100


@dataclass(frozen=True, slots=True)
class Viewed:
    """A model in the contour or the semantic channel."""

    views: StoredViews
    cameras: Floats | None = None
    photos: Integers | None = None

    @classmethod
    def from_message(cls, views: features_pb2.ViewVectors) -> Self:
        return cls(
            views=StoredViews.from_message(views.vectors),
            cameras=unpack_tensor(views.cameras) if views.HasField("cameras") else None,
            photos=unpack_tensor(views.photos) if views.HasField("photos") else None,
        )

    def view(self, row: int) -> library_pb2.View | None:
        if self.cameras is not None:
            return library_pb2.View(camera=pack_camera(self.cameras[row]))
        return None if self.photos is None else library_pb2.View(photo=self.photos[row])


@dataclass(frozen=True)
class Candidates:
    """N models. One lacks the channels that cannot describe it, as a view set lacks contours.

    Attributes:
        nodes: (N, G) for each channel, with zeros for a model that lacks it.
        words: The models that are voted on: the first so many.
        source: Aligns their views, and reads those of a few.
    """

    contents: Sequence[str]
    nodes: Mapping[Channel, Floats]
    words: Mapping[str, WeighedWords]
    source: ModelSource


class ModelSource:
    """Reads models from the indexer, and keeps the views and words that were used last."""

    def __init__(self, indexer: indexer_pb2_grpc.IndexerServiceStub) -> None:
        self._indexer = indexer
        self._held: LRUCache[tuple[str, Channel], Any] = LRUCache(_CACHE_BYTES, _size)
        self._lock = threading.Lock()

    def candidates(
        self,
        contents: Sequence[str],
        channels: Sequence[Channel],
        vocabulary: Vocabulary,
        *,
        voters: int,
    ) -> Candidates:
        viewed: list[Channel] = [channel for channel in channels if channel != "words"]
        nodes = {channel: self._nodes(contents, channel) for channel in viewed}
        if "words" not in channels:
            return Candidates(contents, nodes, {}, self)
        words = self._fetch(contents, "words", lambda each: _weighed(each, vocabulary))
        rows = np.array([each.node for each in words.values()], np.float32)
        nodes["words"] = _in_place(rows, words, contents)
        return Candidates(contents, nodes, dict(islice(words.items(), voters)), self)

    def align(
        self, contents: Sequence[str], channel: Channel, query: ViewVectors, *, keep: float
    ) -> Floats:
        """Give (N,): how well the views of models fit a query, or NaN if they lack the channel."""
        request = indexer_pb2.AlignViewsRequest(
            contents=contents, channel=CHANNEL_NUMBERS[channel], query=view_query(query, keep=keep)
        )
        return np.array(self._indexer.AlignViews(request).scores[:])

    def views(self, contents: Sequence[str], channel: Channel) -> dict[str, Viewed]:
        """Give, in order, those of the models that have the channel."""
        return self._fetch(contents, channel, Viewed.from_message)

    def _fetch(
        self, contents: Sequence[str], channel: Channel, unpack: Callable[[Any], Any]
    ) -> dict[str, Any]:
        with self._lock:
            models = {content: self._held.get((content, channel)) for content in contents}
        missing = [content for content, model in models.items() if model is None]
        for start in range(0, len(missing), _BATCH):
            request = indexer_pb2.GetFeaturesRequest(
                contents=missing[start : start + _BATCH], channels=[CHANNEL_NUMBERS[channel]]
            )
            for content, features in self._indexer.GetFeatures(request).features.items():
                if features.HasField(channel):
                    models[content] = model = unpack(getattr(features, channel))
                    with self._lock:
                        self._held[content, channel] = model
        return {content: model for content, model in models.items() if model is not None}

    def _nodes(self, contents: Sequence[str], channel: Channel) -> Floats:
        request = indexer_pb2.GetNodesRequest(contents=contents, channel=CHANNEL_NUMBERS[channel])
        found = self._indexer.GetNodes(request)
        rows = unpack_vectors(found.nodes) if found.contents else np.zeros(0, np.float32)
        return _in_place(rows, found.contents, contents)


def _in_place(rows: Floats, owners: Collection[str], contents: Sequence[str]) -> Floats:
    """Spread the rows of `owners`, which are some of `contents` in order, with zeros between."""
    if len(owners) == len(contents):
        return rows
    owning = set(owners)
    spread = np.zeros((len(contents), rows.shape[-1]), np.float32)
    spread[[content in owning for content in contents]] = rows
    return spread


def _weighed(words: features_pb2.Words, vocabulary: Vocabulary) -> WeighedWords:
    return weigh(unpack_words(words), vocabulary.arrays["words"])


def _size(model: Viewed | WeighedWords) -> int:
    if isinstance(model, Viewed):
        return _OVERHEAD_BYTES + model.views.values.nbytes
    return _OVERHEAD_BYTES + model.node.nbytes + 2 * model.shares.nbytes
