"""Features as the stores hold them: packed bytes and keys, each by channel."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.errors import InvalidInputError
from shapeseek.v1.features_pb2 import Channel, Features, Vectors
from shapeseek.wire import unpack_vectors
from shapeseek_indexer.interfaces import FeatureStore

# The name of each stored channel's field in Features.
CHANNELS = {
    Channel.Value(f"CHANNEL_{name.upper()}"): name for name in Features.DESCRIPTOR.fields_by_name
}
KEYED_CHANNELS = tuple(name for name in CHANNELS.values() if name != "words")

_BATCH = 256


def split_channels(features: Features) -> dict[str, bytes]:
    return {field.name: channel.SerializeToString() for field, channel in features.ListFields()}


def keys_of(features: Features) -> dict[str, Floats]:
    """Give the (K, D) keys of each channel that has them."""
    channels = [(field.name, channel) for field, channel in features.ListFields()]
    return {name: unpack_keys(each.keys) for name, each in channels if name in KEYED_CHANNELS}


def unpack_keys(keys: Vectors) -> Floats:
    """Give (K, D) rows that are safe to store and to search by. Edge itself accepts NaN."""
    shape = keys.values.shape
    if len(shape) != 2 or 0 in shape or keys.scales.shape != shape[:1]:
        raise InvalidInputError("keys need at least one row of numbers, and a scale for each row")
    rows = unpack_vectors(keys)
    if not np.isfinite(rows).all():
        raise InvalidInputError("keys must be finite numbers")
    return rows


def read_features(
    store: FeatureStore,
    space: str,
    contents: Sequence[str],
    channels: Sequence[str] = tuple(CHANNELS.values()),
) -> dict[str, Features]:
    """Read features by content. A content that has none of `channels` is left out."""
    features: dict[str, Features] = {}
    for channel in channels:
        for content, data in store.get(space, contents, channel).items():
            getattr(features.setdefault(content, Features()), channel).MergeFromString(data)
    return features


def read_keys(
    store: FeatureStore, space: str, contents: Iterable[str], channels: Sequence[str]
) -> Iterator[dict[str, dict[str, Floats]]]:
    """Give the keys of contents, by content and channel, a batch at a time."""
    for batch in batched(contents, _BATCH, strict=False):
        features = read_features(store, space, batch, channels)
        yield {content: keys_of(each) for content, each in features.items()}


def stored_keys(store: FeatureStore) -> Iterator[tuple[str, dict[str, dict[str, Floats]]]]:
    """Give the keys of everything in a store, in batches, each with its space."""
    for space in store.spaces():
        for batch in read_keys(store, space, sorted(store.contents(space)), KEYED_CHANNELS):
            yield space, batch
