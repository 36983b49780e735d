"""Keys and features on a Qdrant server.

A collection's vector size is fixed when it is made, and a model may lack any channel, so each
channel of a space gets a collection when its first keys arrive.
"""

import base64
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException

from shapeseek.arrays import Floats
from shapeseek.errors import UnavailableError
from shapeseek_indexer.identifiers import id_of, point_of

# One read stays far below Qdrant's limit of 32 MB for a message.
_RETRIEVE_COUNT = 256
_SCROLL_COUNT = 10_000


class _Collections:
    """The collections named "<prefix>-<space>-<suffix>" for one kind of data."""

    _SUFFIX: str

    def __init__(self, client: QdrantClient, prefix: str) -> None:
        self._client = client
        self._prefix = prefix
        self._pattern = re.compile(rf"{prefix}-([0-9a-f]{{16}})-{self._SUFFIX}")

    def delete(self, space: str, contents: Sequence[str]) -> None:
        points = models.PointIdsList(points=list(map(point_of, contents)))
        for name in self._existing(space):
            with self._using(name):
                _check_applied(self._client.delete(name, points, wait=True))

    def spaces(self) -> set[str]:
        return {match[1] for match in self._matches()}

    def drop(self, space: str) -> None:
        for name in self._existing(space):
            with self._using(name):
                self._client.delete_collection(name)

    def _upsert(self, name: str, point: models.PointStruct, **settings: Any) -> None:
        """Write a point, first making the collection with `settings` if there is none."""
        with self._using(name):
            _check_applied(self._client.upsert(name, [point], wait=True))
            return
        with _reporting():
            with suppress(ApiException, ValueError):  # another writer may have been quicker
                self._client.create_collection(name, **settings)
            _check_applied(self._client.upsert(name, [point], wait=True))

    def _ids(self, name: str) -> set[str]:
        ids: set[str] = set()
        offset = None
        with self._using(name):
            while True:
                records, offset = self._client.scroll(
                    name, limit=_SCROLL_COUNT, offset=offset, with_payload=False
                )
                ids.update(id_of(int(record.id)) for record in records)
                if offset is None:
                    break
        return ids

    def _matches(self) -> list[re.Match[str]]:
        with _reporting():
            names = [each.name for each in self._client.get_collections().collections]
        return [match for name in names if (match := self._pattern.fullmatch(name))]

    def _existing(self, space: str) -> list[str]:
        return [match[0] for match in self._matches() if match[1] == space]

    @contextmanager
    def _using(self, name: str) -> Iterator[None]:
        """Skip the rest of a block that fails because the collection does not exist."""
        with _reporting():
            try:
                yield
            except (ApiException, ValueError) as error:
                if not _means_missing(error, name):
                    raise


class QdrantVectors(_Collections):
    _SUFFIX = "keys-[a-z]+"

    def put(self, space: str, content: str, keys: Mapping[str, Floats]) -> None:
        for channel, rows in keys.items():
            vectors = models.VectorParams(
                size=rows.shape[1],
                distance=models.Distance.DOT,
                datatype=models.Datatype.FLOAT16,
                multivector_config=models.MultiVectorConfig(
                    comparator=models.MultiVectorComparator.MAX_SIM
                ),
                # Searches are exact, so no graph is built.
                hnsw_config=models.HnswConfigDiff(m=0),
            )
            point = models.PointStruct(id=point_of(content), vector=rows.tolist())
            self._upsert(self._name(space, channel), point, vectors_config=vectors)

    def search(
        self, space: str, channel: str, query: Floats, limit: int, only: Collection[str] | None
    ) -> list[tuple[str, float]]:
        name = self._name(space, channel)
        with self._using(name):
            answer = self._client.query_points(
                name,
                query.tolist(),
                query_filter=None if only is None else _among(only),
                search_params=models.SearchParams(exact=True),
                limit=limit,
                with_payload=False,
            )
            return [(id_of(int(hit.id)), hit.score) for hit in answer.points]
        return []

    def contents(self, space: str, channel: str) -> set[str]:
        return self._ids(self._name(space, channel))

    def _name(self, space: str, channel: str) -> str:
        return f"{self._prefix}-{space}-keys-{channel}"


class QdrantFeatures(_Collections):
    """Points without vectors, whose payload on disk has a base64 field for each channel."""

    _SUFFIX = "features"

    def put(self, space: str, content: str, channels: Mapping[str, bytes]) -> None:
        payload = {channel: base64.b64encode(data).decode() for channel, data in channels.items()}
        point = models.PointStruct(id=point_of(content), vector={}, payload=payload)
        self._upsert(self._name(space), point, vectors_config={}, on_disk_payload=True)

    def get(self, space: str, contents: Sequence[str], channel: str) -> dict[str, bytes]:
        name, points = self._name(space), list(map(point_of, contents))
        records = []
        with self._using(name):
            for start in range(0, len(points), _RETRIEVE_COUNT):
                batch = points[start : start + _RETRIEVE_COUNT]
                records += self._client.retrieve(name, batch, with_payload=[channel])
        return {
            id_of(int(record.id)): base64.b64decode(record.payload[channel])
            for record in records
            if record.payload
        }

    def contents(self, space: str) -> set[str]:
        return self._ids(self._name(space))

    def _name(self, space: str) -> str:
        return f"{self._prefix}-{space}-features"


def _among(contents: Collection[str]) -> models.Filter:
    return models.Filter(must=[models.HasIdCondition(has_id=list(map(point_of, contents)))])


def _check_applied(result: models.UpdateResult) -> None:
    if result.status != models.UpdateStatus.COMPLETED:
        raise UnavailableError(f"Qdrant did not finish a write: {result.status.value}")


def _means_missing(error: Exception, name: str) -> bool:
    """A server answers 404, and the client's local mode raises ValueError."""
    return getattr(error, "status_code", 0) == 404 or f"{name} not found" in str(error)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (ApiException, QdrantException) as error:
        raise UnavailableError(f"cannot use Qdrant: {' '.join(str(error).split())}") from error
