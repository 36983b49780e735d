"""Calls to a Qdrant server, over gRPC.

These use qdrant-client's stubs directly. Its own methods turn every point into a pydantic model,
which takes longer than the search that found it.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from qdrant_client.grpc import CollectionsStub, PointsStub

from shapeseek.errors import InvalidInputError, UnavailableError
from shapeseek.rpc.addresses import is_loopback, join_address, split_address
from shapeseek.rpc.tls import channel_credentials

_DEFAULT_PORT = 6334
_ANSWER_SECONDS = 60
_PAUSE_SECONDS = (0.05, 0.15, 0.3, 0.5, 1, 2)
_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # Accept no compression. Qdrant would gzip every answer, which takes most of its time.
    ("grpc.compression_enabled_algorithms_bitset", 1 << grpc.Compression.NoCompression),
    # A name with several addresses is a cluster, any node of which takes any call.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.use_local_subchannel_pool", 1),
)


class MissingCollectionError(UnavailableError):
    """The collection has not been made yet, or was dropped."""


class QdrantConnection:
    """Connects on first use, so that an indexer can start before Qdrant does."""

    def __init__(self, url: str, *, api_key: str | None = None, ca_file: Path | None = None):
        self._address = _address_of(url)
        self._metadata = [("api-key", api_key)] if api_key else []
        options = (*_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(self._address))))
        if url.startswith("https://"):
            credentials = channel_credentials(ca_file or True)
            self._channel = grpc.secure_channel(self._address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(self._address, options)
        self.collections = CollectionsStub(self._channel)
        self.points = PointsStub(self._channel)

    def call(self, method: Callable[..., Any], request: object) -> Any:
        """Call a method of `collections` or `points`, which must be safe to repeat."""
        send = partial(method, request, timeout=_ANSWER_SECONDS, metadata=self._metadata)
        try:
            return _patiently(send)
        except grpc.RpcError as error:
            is_missing = error.code() == grpc.StatusCode.NOT_FOUND
            kind = MissingCollectionError if is_missing else UnavailableError
            message = f"cannot use Qdrant's gRPC port at {self._address}: {error.details()}"
            raise kind(message) from None
        except ValueError as error:  # gRPC's answer once the channel is closed
            raise UnavailableError("the library is closed") from error

    def close(self) -> None:
        self._channel.close()


def _patiently(send: Callable[[], Any]) -> Any:
    """A cluster answers INTERNAL for a new collection until its replicas are active."""
    for pause in _PAUSE_SECONDS:
        try:
            return send()
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.INTERNAL:
                raise
        time.sleep(pause)
    return send()


def _address_of(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise InvalidInputError("the address of Qdrant must start with http:// or https://")
    address = url.partition("://")[2].removesuffix("/")
    has_port = ":" in address.rpartition("]")[2]
    return join_address(*split_address(address if has_port else f"{address}:{_DEFAULT_PORT}"))
