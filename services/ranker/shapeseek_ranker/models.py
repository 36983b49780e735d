"""The candidates' stored features, cached. A content never changes, so nothing goes stale."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from cachetools import LRUCache

from shapeseek.arrays import Floats, Integers
from shapeseek.limits import MEBIBYTE
from shapeseek.presets import Channel
from shapeseek.v1 import features_pb2, indexer_pb2, indexer_pb2_grpc, library_pb2
from shapeseek.vocabulary import Vocabulary
from shapeseek.wire import CHANNEL_NUMBERS, pack_camera, unpack_tensor, unpack_vectors, unpack_words
from shapeseek_ranker.alignment import StoredViews
from shapeseek_ranker.voting import WeighedWords, weigh

_CACHE_BYTES = 512 * MEBIBYTE
_OVERHEAD_BYTES = 1024
# One large answer costs twice as much as a few smaller ones, in fresh pages of memory.
_BATCH = 100


@dataclass(frozen=True, slots=True)
class Viewed:
    """A model in the contour or the semantic channel."""

    node: Floats
    views: StoredViews
    cameras: Floats | None = None
    photos: Integers | None = None

    def view(self, row: int) -> library_pb2.View | None:
        if self.cameras is not None:
            return library_pb2.View(camera=pack_camera(self.cameras[row]))
        return None if self.photos is None else library_pb2.View(photo=self.photos[row])


# One model. It lacks the channels that cannot describe it, as a view set lacks contours.
Model: TypeAlias = Mapping[Channel, Viewed | WeighedWords]


class ModelCache:
    """Fetches from the indexer what it does not hold."""

    def __init__(self, indexer: indexer_pb2_grpc.IndexerServiceStub) -> None:
        self._indexer = indexer
        self._held: LRUCache[tuple[str, tuple[Channel, ...]], Model] = LRUCache(_CACHE_BYTES, _size)
        self._lock = threading.Lock()

    def fetch(
        self, contents: Sequence[str], channels: tuple[Channel, ...], vocabulary: Vocabulary
    ) -> dict[str, Model]:
        """Give the models in order, without those that were deleted meanwhile."""
        with self._lock:
            models = {content: self._held.get((content, channels)) for content in contents}
        missing = [content for content, model in models.items() if model is None]
        for start in range(0, len(missing), _BATCH):
            request = indexer_pb2.GetFeaturesRequest(
                contents=missing[start : start + _BATCH],
                channels=[CHANNEL_NUMBERS[channel] for channel in channels],
            )
            for content, features in self._indexer.GetFeatures(request).features.items():
                models[content] = model = model_from(features, channels, vocabulary)
                with self._lock:
                    self._held[content, channels] = model
        return {content: model for content, model in models.items() if model is not None}


def model_from(
    features: features_pb2.Features, channels: Sequence[Channel], vocabulary: Vocabulary
) -> Model:
    return {
        channel: weigh(unpack_words(features.words), vocabulary.arrays["words"])
        if channel == "words"
        else _viewed(getattr(features, channel))
        for channel in channels
        if features.HasField(channel)
    }


def _viewed(views: features_pb2.ViewVectors) -> Viewed:
    return Viewed(
        node=unpack_vectors(views.node)[0],
        views=StoredViews.from_message(views.vectors),
        cameras=unpack_tensor(views.cameras) if views.HasField("cameras") else None,
        photos=unpack_tensor(views.photos) if views.HasField("photos") else None,
    )


def _size(model: Model) -> int:
    return sum(
        _OVERHEAD_BYTES
        + each.node.nbytes
        + (each.views.values.nbytes if isinstance(each, Viewed) else 2 * each.shares.nbytes)
        for each in model.values()
    )
