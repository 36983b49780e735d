"""Keys and features on a Qdrant server.

A collection's vector size is fixed when it is made, and a model may lack any channel, so each
channel of a space gets a collection when its first keys arrive.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import batched
from typing import Any
from uuid import UUID

import pybase64
from qdrant_client import grpc as qdrant

from shapeseek.arrays import Floats
from shapeseek.errors import UnavailableError
from shapeseek_indexer.identifiers import id_of, point_of
from shapeseek_indexer.packing import CHANNELS
from shapeseek_indexer.stores.qdrant_connection import MissingCollectionError, QdrantConnection
from shapeseek_indexer.stores.scores import unsquashed

# Keeps a message to a few megabytes.
_POINTS_AT_ONCE = 256
_SCROLL_COUNT = 10_000
_CHANNEL_NUMBERS = {name: number for number, name in CHANNELS.items()}


class _Collections:
    """The collections named "<prefix>-<space>-<suffix>" for one kind of data."""

    _SUFFIX: str

    def __init__(self, connection: QdrantConnection, prefix: str) -> None:
        self._call = connection.call
        self._collections, self._points = connection.collections, connection.points
        self._prefix = prefix
        self._pattern = re.compile(rf"{prefix}-([0-9a-f]{{16}})-{self._SUFFIX}")

    def spaces(self) -> set[str]:
        return {match[1] for match in self._matches()}

    def drop(self, space: str) -> None:
        for name in self._existing(space):
            with suppress(MissingCollectionError):
                self._call(self._collections.Delete, qdrant.DeleteCollection(collection_name=name))

    def _upsert(self, collection: Any, points: Iterable[Any]) -> None:
        """Write points, first sending `collection`, a CreateCollection, if there is none."""
        name = collection.collection_name
        for batch in batched(points, _POINTS_AT_ONCE, strict=False):
            request = qdrant.UpsertPoints(collection_name=name, points=batch, wait=True)
            try:
                self._write(self._points.Upsert, request)
            except MissingCollectionError:
                self._create(collection)
                self._write(self._points.Upsert, request)

    def _create(self, collection: Any) -> None:
        try:
            self._call(self._collections.Create, collection)
        except UnavailableError:
            # Another writer may have been quicker.
            if collection.collection_name not in [match[0] for match in self._matches()]:
                raise

    def _delete(self, space: str, ids: Sequence[Any]) -> None:
        points = qdrant.PointsSelector(points=qdrant.PointsIdsList(ids=ids))
        for name in self._existing(space):
            request = qdrant.DeletePoints(collection_name=name, points=points, wait=True)
            with suppress(MissingCollectionError):
                self._write(self._points.Delete, request)

    def _write(self, method: Any, request: Any) -> None:
        if (status := self._call(method, request).result.status) != qdrant.Completed:
            name = qdrant.UpdateStatus.Name(status)
            raise UnavailableError(f"Qdrant did not finish a write: {name}")

    def _ids(self, name: str) -> Iterator[Any]:
        request = qdrant.ScrollPoints(
            collection_name=name,
            limit=_SCROLL_COUNT,
            with_payload=qdrant.WithPayloadSelector(enable=False),
        )
        with suppress(MissingCollectionError):
            while True:
                page = self._call(self._points.Scroll, request)
                yield from (point.id for point in page.result)
                if not page.HasField("next_page_offset"):
                    return
                request.offset.CopyFrom(page.next_page_offset)

    def _matches(self) -> list[re.Match[str]]:
        listing = self._call(self._collections.List, qdrant.ListCollectionsRequest())
        return [m for each in listing.collections if (m := self._pattern.fullmatch(each.name))]

    def _existing(self, space: str) -> list[str]:
        return [match[0] for match in self._matches() if match[1] == space]


class QdrantVectors(_Collections):
    _SUFFIX = "keys-[a-z]+"

    def put(self, space: str, contents: Mapping[str, Mapping[str, Floats]]) -> None:
        for channel in {channel for keys in contents.values() for channel in keys}:
            having = {each: keys[channel] for each, keys in contents.items() if channel in keys}
            size = next(iter(having.values())).shape[1]
            points = (_keys_point(content, rows) for content, rows in having.items())
            self._upsert(_keys_collection(self._name(space, channel), size), points)

    def search(
        self, space: str, channel: str, query: Floats, limit: int, only: Collection[str] | None
    ) -> list[tuple[str, float]]:
        alternatives = qdrant.RecommendInput(
            positive=[qdrant.VectorInput(multi_dense=_multivector(rows)) for rows in query],
            strategy=qdrant.BestScore,
        )
        request = qdrant.QueryPoints(
            collection_name=self._name(space, channel),
            query=qdrant.Query(recommend=alternatives),
            params=qdrant.SearchParams(exact=True),
            limit=limit,
        )
        if only is not None:
            among = request.filter.must.add().has_id
            among.SetInParent()
            add = among.has_id.add
            for content in only:
                add().num = point_of(content)
        with suppress(MissingCollectionError):
            hits = self._call(self._points.Query, request).result
            return [(id_of(hit.id.num), unsquashed(hit.score)) for hit in hits]
        return []

    def contents(self, space: str, channel: str) -> set[str]:
        return {id_of(point.num) for point in self._ids(self._name(space, channel))}

    def delete(self, space: str, contents: Sequence[str]) -> None:
        self._delete(space, [qdrant.PointId(num=point_of(content)) for content in contents])

    def _name(self, space: str, channel: str) -> str:
        return f"{self._prefix}-{space}-keys-{channel}"


class QdrantFeatures(_Collections):
    """Points without vectors, whose payloads on disk hold base64.

    Qdrant reads a payload whole, so each channel of a content is a point of its own.
    """

    _SUFFIX = "features"

    def put(self, space: str, contents: Mapping[str, Mapping[str, bytes]]) -> None:
        points = (
            qdrant.PointStruct(
                id=_features_id(content, channel),
                vectors=qdrant.Vectors(vectors=qdrant.NamedVectors()),
                payload={"data": qdrant.Value(string_value=pybase64.b64encode_as_string(data))},
            )
            for content, channels in contents.items()
            for channel, data in channels.items()
        )
        collection = qdrant.CreateCollection(
            collection_name=self._name(space),
            vectors_config=qdrant.VectorsConfig(params_map=qdrant.VectorParamsMap()),
            on_disk_payload=True,
        )
        self._upsert(collection, points)

    def get(self, space: str, contents: Sequence[str], channel: str) -> dict[str, bytes]:
        found = {}
        for batch in batched(contents, _POINTS_AT_ONCE, strict=False):
            request = qdrant.GetPoints(
                collection_name=self._name(space),
                ids=[_features_id(content, channel) for content in batch],
                with_payload=qdrant.WithPayloadSelector(enable=True),
            )
            with suppress(MissingCollectionError):
                for point in self._call(self._points.Get, request).result:
                    text = point.payload["data"].string_value
                    found[_content_of(point.id)] = pybase64.b64decode(text, validate=True)
        return found

    def contents(self, space: str) -> set[str]:
        return set(map(_content_of, self._ids(self._name(space))))

    def delete(self, space: str, contents: Sequence[str]) -> None:
        ids = [_features_id(each, channel) for each in contents for channel in _CHANNEL_NUMBERS]
        self._delete(space, ids)

    def _name(self, space: str) -> str:
        return f"{self._prefix}-{space}-features"


def _keys_collection(name: str, size: int) -> Any:
    vectors = qdrant.VectorParams(
        size=size,
        distance=qdrant.Dot,
        datatype=qdrant.Float16,
        multivector_config=qdrant.MultiVectorConfig(comparator=qdrant.MaxSim),
        # Searches are exact, so no graph is built.
        hnsw_config=qdrant.HnswConfigDiff(m=0),
    )
    return qdrant.CreateCollection(
        collection_name=name, vectors_config=qdrant.VectorsConfig(params=vectors)
    )


def _keys_point(content: str, rows: Floats) -> Any:
    vectors = qdrant.Vectors(vector=qdrant.Vector(multi_dense=_multivector(rows)))
    return qdrant.PointStruct(id=qdrant.PointId(num=point_of(content)), vectors=vectors)


def _multivector(rows: Floats) -> Any:
    return qdrant.MultiDenseVector(vectors=[qdrant.DenseVector(data=row) for row in rows.tolist()])


def _features_id(content: str, channel: str) -> Any:
    """Give a UUID whose first half is the content, and whose second is the channel's number."""
    return qdrant.PointId(uuid=str(UUID(f"{content}{_CHANNEL_NUMBERS[channel]:016x}")))


def _content_of(features_id: Any) -> str:
    return features_id.uuid.replace("-", "")[:16]
