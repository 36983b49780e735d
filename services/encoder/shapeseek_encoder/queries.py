"""Encodes sketches, photos and text in the service's own process, where they need not queue."""

import hashlib
import threading

from cachetools import LRUCache

from shapeseek.arrays import Floats
from shapeseek.errors import InvalidInputError
from shapeseek.presets import Channel
from shapeseek.telemetry import stage
from shapeseek.v1 import encoder_pb2, features_pb2, library_pb2
from shapeseek.wire import CHANNEL_NUMBERS, pack_features
from shapeseek_encoder.channels import Channels
from shapeseek_encoder.inputs import read_query_photos
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.workers import Workers

_PNG_SIGNATURE = b"\x89PNG"
_READING_SECONDS = 60
_REMEMBERED_QUERIES = 4096


class QueryEncoder:
    """Remembers the slow channel's work, since feedback and filters send the same query again."""

    def __init__(self, readers: Workers) -> None:
        self._readers = readers
        self._recent: LRUCache[bytes, bytes] = LRUCache(_REMEMBERED_QUERIES)
        self._lock = threading.Lock()

    def encode(
        self, request: encoder_pb2.EncodeQueryRequest, channels: Channels
    ) -> encoder_pb2.EncodeQueryResponse:
        if not channels.preset.semantic:
            return _encode(request, channels, self._readers)
        answer = self._recall(request)
        if answer is None:
            answer = self._encode_rest(request, channels)
            with self._lock:
                self._recent[_key(request)] = answer
        return encoder_pb2.EncodeQueryResponse.FromString(answer)

    def _encode_rest(self, request: encoder_pb2.EncodeQueryRequest, channels: Channels) -> bytes:
        """A streamed search has just asked for its sketch's contours alone."""
        contours = None
        if request.HasField("sketch") and not (request.channels or request.photos):
            contours = self._recall(_only(request, features_pb2.CHANNEL_CONTOUR))
        rest = _only(request, features_pb2.CHANNEL_SEMANTIC) if contours else request
        # Joining serialised messages merges them.
        return (contours or b"") + _encode(rest, channels, self._readers).SerializeToString()

    def _recall(self, request: encoder_pb2.EncodeQueryRequest) -> bytes | None:
        key = _key(request)
        with self._lock:
            return self._recent.get(key)


def _key(request: encoder_pb2.EncodeQueryRequest) -> bytes:
    return hashlib.sha256(request.SerializeToString()).digest()


def _only(
    request: encoder_pb2.EncodeQueryRequest, channel: features_pb2.Channel.ValueType
) -> encoder_pb2.EncodeQueryRequest:
    narrowed = encoder_pb2.EncodeQueryRequest(channels=[channel])
    narrowed.MergeFrom(request)
    return narrowed


def _encode(
    request: encoder_pb2.EncodeQueryRequest, channels: Channels, readers: Workers
) -> encoder_pb2.EncodeQueryResponse:
    if not (request.HasField("sketch") or request.photos or request.text.strip()):
        raise InvalidInputError("give a sketch, photos or text")
    skipped: list[Channel] = [
        name
        for name, number in CHANNEL_NUMBERS.items()
        if request.channels and number not in request.channels
    ]
    response = encoder_pb2.EncodeQueryResponse(vocabulary=request.vocabulary)
    if request.HasField("sketch"):
        with stage("encoder.read_sketch"):
            ink = _read_sketch(request.sketch, readers)
        response.sketch.CopyFrom(_encode_sketch(ink, channels, skipped))
    if request.photos:
        with stage("encoder.read_photos"):
            photos = readers.run(read_query_photos, list(request.photos), timeout=_READING_SECONDS)
        with stage("encoder.photos"):
            response.photos.CopyFrom(pack_features(channels.encode_photos(photos, skipped)))
    if request.text.strip():
        with stage("encoder.text"):
            response.text.CopyFrom(pack_features(channels.encode_text(request.text, skipped)))
    return response


def _encode_sketch(
    ink: Floats, channels: Channels, skipped: list[Channel]
) -> features_pb2.Features:
    """Time a sketch under two names, since SigLIP takes many times as long as the contours."""
    is_semantic = channels.preset.semantic and "semantic" not in skipped
    with stage("encoder.sketch_semantic" if is_semantic else "encoder.sketch_contour"):
        return pack_features(channels.encode_sketch(ink, skipped))


def _read_sketch(sketch: library_pb2.File, readers: Workers) -> Floats:
    name, data = sketch.name or "the sketch", sketch.data
    # The page sends a PNG after every stroke, and that decoder is trusted not to crash or hang.
    if data.startswith(_PNG_SIGNATURE):
        return read_ink(name, data)
    return readers.run(read_ink, name, data, timeout=_READING_SECONDS)
