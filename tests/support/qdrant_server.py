"""Qdrant for tests, on a free loopback port: the real program if one is named, or a stand-in."""

import os
import socket
import subprocess
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import grpc
from qdrant_client import QdrantClient
from qdrant_client import grpc as qdrant
from qdrant_client.conversions.conversion import GrpcToRest, RestToGrpc

from tests.support.redis_server import free_port
from tests.support.waiting import eventually

PROGRAM = os.environ.get("SHAPESEEK_TEST_QDRANT")


class QdrantServer:
    """Its data survives `kill`. With `api_key`, it answers only calls that carry that key."""

    def __init__(self, folder: Path, *, api_key: str = "") -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._server = _Program(folder, self.port, api_key) if PROGRAM else StandIn(api_key)
        self.start()

    @property
    def pid(self) -> int:
        """That of the real program."""
        return self._server.process.pid

    def start(self) -> None:
        self._server.start(f"127.0.0.1:{self.port}")

    def kill(self) -> None:
        self._server.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class _Program:
    def __init__(self, folder: Path, port: int, api_key: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._port = folder, port
        self._variables = {
            "QDRANT__SERVICE__HOST": "127.0.0.1",
            "QDRANT__SERVICE__GRPC_PORT": str(port),
            "QDRANT__SERVICE__HTTP_PORT": str(free_port()),
            "QDRANT__TELEMETRY_DISABLED": "true",
            **({"QDRANT__SERVICE__API_KEY": api_key} if api_key else {}),
        }

    def start(self, address: str) -> None:
        with (self._folder / "qdrant.log").open("ab") as log:
            self.process = subprocess.Popen(
                [PROGRAM], cwd=self._folder, env=self._variables, stdout=log, stderr=log
            )
        eventually(self._listens)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


class StandIn:
    """The indexer's calls to Qdrant's gRPC API, answered by the client's local mode."""

    def __init__(self, api_key: str = "") -> None:
        self._client = QdrantClient(":memory:")
        self._api_key = api_key
        self._lock = threading.Lock()

    def start(self, address: str) -> None:
        options = [("grpc.max_receive_message_length", -1)]
        self._server = grpc.server(ThreadPoolExecutor(4), options=options)
        collections = {
            "List": (qdrant.ListCollectionsRequest, self._list),
            "Create": (qdrant.CreateCollection, self._create),
            "Delete": (qdrant.DeleteCollection, self._drop),
        }
        points = {
            "Upsert": (qdrant.UpsertPoints, self._upsert),
            "Delete": (qdrant.DeletePoints, self._delete),
            "Get": (qdrant.GetPoints, self._get),
            "Scroll": (qdrant.ScrollPoints, self._scroll),
            "Query": (qdrant.QueryPoints, self._query),
        }
        for service, methods in {"Collections": collections, "Points": points}.items():
            handlers = {name: self._handler(*method) for name, method in methods.items()}
            generic = grpc.method_handlers_generic_handler(f"qdrant.{service}", handlers)
            self._server.add_generic_rpc_handlers([generic])
        self._server.add_insecure_port(address)
        self._server.start()

    def kill(self) -> None:
        self._server.stop(None).wait()

    def _handler(self, request_type, method):
        def answer(request, context):
            if self._api_key != dict(context.invocation_metadata()).get("api-key", ""):
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "Invalid API key or JWT")
            with self._lock, warnings.catch_warnings(action="ignore"):
                try:
                    return method(request).SerializeToString()
                except ValueError as error:
                    is_missing = "not found" in str(error)
                    code = grpc.StatusCode.NOT_FOUND if is_missing else grpc.StatusCode.UNKNOWN
                    context.abort(code, str(error))

        return grpc.unary_unary_rpc_method_handler(answer, request_type.FromString)

    def _list(self, request):
        names = [{"name": each.name} for each in self._client.get_collections().collections]
        return qdrant.ListCollectionsResponse(collections=names)

    def _create(self, request):
        vectors = GrpcToRest.convert_vectors_config(request.vectors_config)
        made = self._client.create_collection(request.collection_name, vectors)
        return qdrant.CollectionOperationResponse(result=made)

    def _drop(self, request):
        dropped = self._client.delete_collection(request.collection_name)
        return qdrant.CollectionOperationResponse(result=dropped)

    def _upsert(self, request):
        points = list(map(GrpcToRest.convert_point_struct, request.points))
        return _done(self._client.upsert(request.collection_name, points))

    def _delete(self, request):
        points = GrpcToRest.convert_points_selector(request.points)
        return _done(self._client.delete(request.collection_name, points))

    def _get(self, request):
        ids = list(map(GrpcToRest.convert_point_id, request.ids))
        records = self._client.retrieve(request.collection_name, ids, request.with_payload.enable)
        return qdrant.GetResponse(result=map(RestToGrpc.convert_record, records))

    def _scroll(self, request):
        start = GrpcToRest.convert_point_id(request.offset) if request.HasField("offset") else None
        records, end = self._client.scroll(
            request.collection_name, limit=request.limit, offset=start, with_payload=False
        )
        return qdrant.ScrollResponse(
            result=[{"id": RestToGrpc.convert_extended_point_id(each.id)} for each in records],
            next_page_offset=end and RestToGrpc.convert_extended_point_id(end),
        )

    def _query(self, request):
        query = GrpcToRest.convert_query_points(request)
        hits = self._client.query_points(
            request.collection_name, query.query, query_filter=query.filter, limit=query.limit
        )
        return qdrant.QueryResponse(result=map(RestToGrpc.convert_scored_point, hits.points))


def _done(result):
    return qdrant.PointsOperationResponse(result=RestToGrpc.convert_update_result(result))
