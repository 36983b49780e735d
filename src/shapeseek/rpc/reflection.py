"""Standard server reflection, by which grpcurl and ghz need no proto files."""

from collections.abc import Iterable
from typing import Any, cast

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FileDescriptor
from grpc_reflection.v1alpha.reflection import enable_server_reflection


def enable_reflection(services: Iterable[str], server: grpc.Server) -> None:
    enable_server_reflection(list(services), server, cast(Any, _PoolWithMethods()))


class _PoolWithMethods:
    """The protocol lets a client look up a method, as ghz does. protobuf's own pool does not."""

    def FindFileContainingSymbol(self, symbol: str) -> FileDescriptor:
        pool = descriptor_pool.Default()
        try:
            return pool.FindFileContainingSymbol(symbol)
        except KeyError:
            return pool.FindMethodByName(symbol).containing_service.file

    def __getattr__(self, name: str) -> Any:
        return getattr(descriptor_pool.Default(), name)
