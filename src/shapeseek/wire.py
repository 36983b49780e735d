"""Converts features between NumPy arrays and protobuf messages."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shapeseek.arrays import Floats
from shapeseek.errors import InvalidInputError
from shapeseek.features import Features, ViewVectors, Words
from shapeseek.presets import Channel
from shapeseek.v1 import features_pb2, library_pb2

CHANNEL_NUMBERS: dict[Channel, features_pb2.Channel.ValueType] = {
    "contour": features_pb2.CHANNEL_CONTOUR,
    "semantic": features_pb2.CHANNEL_SEMANTIC,
    "words": features_pb2.CHANNEL_WORDS,
}
_DTYPES = ("int8", "uint8", "uint16", "uint32", "float16", "float32")
_NAMES = {np.dtype(name): name for name in _DTYPES}  # NumPy works a name out anew each time


def pack_tensor(array: NDArray[Any], dtype: DTypeLike) -> features_pb2.Tensor:
    stored = np.asarray(array, dtype=dtype)
    return features_pb2.Tensor(
        dtype=_NAMES[stored.dtype], shape=stored.shape, data=stored.tobytes()
    )


def unpack_tensor(tensor: features_pb2.Tensor) -> NDArray[Any]:
    if tensor.dtype not in _DTYPES:
        raise InvalidInputError(f"a tensor cannot have the type {tensor.dtype!r}")
    try:
        return np.frombuffer(tensor.data, tensor.dtype).reshape(tensor.shape)
    except ValueError as error:
        raise InvalidInputError(f"a tensor's data does not fit its shape: {error}") from error


def pack_vectors(rows: Floats) -> features_pb2.Vectors:
    """Quantise (N, D) rows to int8, each by its own largest value."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / 127
    return features_pb2.Vectors(
        values=pack_tensor(np.rint(rows / scales[:, None]), np.int8),
        scales=pack_tensor(scales, np.float32),
    )


def unpack_vectors(vectors: features_pb2.Vectors) -> Floats:
    """Give (N, D) float32 rows."""
    return unpack_tensor(vectors.values) * unpack_tensor(vectors.scales)[:, None]


def pack_views(views: ViewVectors) -> features_pb2.ViewVectors:
    return features_pb2.ViewVectors(
        vectors=pack_vectors(views.vectors),
        keys=pack_vectors(views.keys),
        node=None if views.node is None else pack_vectors(views.node[None]),
        cameras=None if views.cameras is None else pack_tensor(views.cameras, np.float16),
        photos=None if views.photos is None else pack_tensor(views.photos, np.uint16),
    )


def unpack_views(views: features_pb2.ViewVectors) -> ViewVectors:
    return ViewVectors(
        vectors=unpack_vectors(views.vectors),
        keys=unpack_vectors(views.keys),
        node=unpack_vectors(views.node)[0] if views.HasField("node") else None,
        cameras=unpack_tensor(views.cameras) if views.HasField("cameras") else None,
        photos=unpack_tensor(views.photos) if views.HasField("photos") else None,
    )


def pack_words(words: Words) -> features_pb2.Words:
    return features_pb2.Words(
        pairs=pack_tensor(words.pairs, np.uint16),
        counts=pack_tensor(words.counts, np.min_scalar_type(words.counts.max(initial=0))),
        terms=pack_tensor(words.terms, np.uint16),
        weights=pack_tensor(words.weights, np.float32),
    )


def unpack_words(words: features_pb2.Words) -> Words:
    return Words(
        pairs=unpack_tensor(words.pairs),
        counts=unpack_tensor(words.counts).astype(np.uint32),
        terms=unpack_tensor(words.terms),
        weights=unpack_tensor(words.weights),
    )


def pack_features(features: Features) -> features_pb2.Features:
    return features_pb2.Features(
        contour=pack_views(features.contour) if features.contour else None,
        semantic=pack_views(features.semantic) if features.semantic else None,
        words=pack_words(features.words) if features.words else None,
        shape=pack_views(features.shape) if features.shape else None,
    )


def unpack_features(features: features_pb2.Features) -> Features:
    return Features(
        contour=unpack_views(features.contour) if features.HasField("contour") else None,
        semantic=unpack_views(features.semantic) if features.HasField("semantic") else None,
        words=unpack_words(features.words) if features.HasField("words") else None,
        shape=unpack_views(features.shape) if features.HasField("shape") else None,
    )


def pack_camera(camera: Floats) -> library_pb2.Camera:
    """Take a (3, 3) rotation whose rows are right, up and towards the viewer."""
    return library_pb2.Camera(up=camera[1].tolist(), towards=camera[2].tolist())


def unpack_camera(camera: library_pb2.Camera) -> Floats:
    """Give the (3, 3) rotation whose rows are right, up and towards the viewer."""
    if len(camera.up) != 3 or len(camera.towards) != 3:
        raise InvalidInputError("a camera needs three numbers for `up` and three for `towards`")
    right = np.cross(camera.up, camera.towards)
    if not 0 < np.linalg.norm(right) < np.inf:
        raise InvalidInputError("a camera's `up` and `towards` must point different ways")
    axes = np.array([right, np.cross(camera.towards, right), camera.towards])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
