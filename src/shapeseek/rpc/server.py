"""A gRPC server for any of the services, with standard health and reflection."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from shapeseek.errors import UnavailableError
from shapeseek.limits import MAX_QUEUED_REQUESTS
from shapeseek.rpc.access import Access, Tokens, check_exposure
from shapeseek.rpc.addresses import ANY_LOOPBACK_PORT, is_loopback, join_address, split_address
from shapeseek.rpc.calls import current_call
from shapeseek.rpc.chunks import MAX_MESSAGE_BYTES
from shapeseek.rpc.gate import Gate
from shapeseek.rpc.handlers import SERVICES, forwarding_handlers, service_of, serving_handlers
from shapeseek.rpc.tls import Identity, server_credentials

# Enough calls at once to keep every core's worker fed.
_RUNNING_CALLS = max(8, 2 * (os.cpu_count() or 1))
# A call and the calls that work for it, all in one process.
_THREADS_PER_CALL = 8
_HEALTH_THREADS = 16
_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Otherwise two servers could share a port, and each get some of its calls.
    ("grpc.so_reuseport", 0),
)
_NO_TOKENS = Tokens()


def is_local(context: grpc.ServicerContext) -> bool:
    """Say whether the caller holds the library's local token, and so may name server paths."""
    call = current_call.get()
    return call is not None and call.context is context and call.access is Access.LOCAL


class Server:
    """Binds its ports at once, so that servicers can be given stubs to it before it starts.

    `address` is where it listens, with the port filled in. `loopback_address` reaches it from
    this machine without TLS. `inner_address` is for its services' calls to each other: it closes
    last, so that calls in progress can finish while the server drains.
    """

    def __init__(
        self,
        address: str = ANY_LOOPBACK_PORT,
        *,
        tokens: Tokens = _NO_TOKENS,
        identity: Identity | None = None,
        health_address: str | None = None,
        running: int = _RUNNING_CALLS,
        waiting: int = MAX_QUEUED_REQUESTS,
    ) -> None:
        check_exposure(address, tokens)
        self._gate = Gate(tokens, running=running, waiting=waiting)
        self._health = health.HealthServicer()
        self._services = [health.OVERALL_HEALTH]
        self._servers: list[grpc.Server] = []
        threads = 2 * (running * _THREADS_PER_CALL + waiting)
        self._outer, self._inner = self._add_server(threads), self._add_server(threads)
        self.address = self.loopback_address = _bind(self._outer, address, identity)
        if identity or not is_loopback(address):
            self.loopback_address = _bind(self._outer, ANY_LOOPBACK_PORT)
        self.inner_address = _bind(self._inner, ANY_LOOPBACK_PORT)
        self.health_address = health_address and _bind(
            self._add_server(_HEALTH_THREADS), health_address
        )

    def start(
        self,
        servicers: Iterable[object],
        *,
        peers: Mapping[str, grpc.Channel] | None = None,
        ready: bool = True,
    ) -> None:
        """Serve `servicers`, and forward the services named in `peers`, such as "encoder"."""
        services = {service_of(each): serving_handlers(each, self._gate) for each in servicers}
        for name, peer in (peers or {}).items():
            services[SERVICES[name]] = forwarding_handlers(SERVICES[name], peer, self._gate)
        handlers = [
            grpc.method_handlers_generic_handler(service.full_name, methods)
            for service, methods in services.items()
        ]
        self._outer.add_generic_rpc_handlers(handlers)
        self._inner.add_generic_rpc_handlers(handlers)
        names = [service.full_name for service in services]
        reflection.enable_server_reflection([*names, health.SERVICE_NAME], self._outer)
        self._services += names
        self.set_ready(ready)
        for server in self._servers:
            server.start()

    def set_ready(self, ready: bool) -> None:
        """Set what health checks answer. Calls are served either way."""
        statuses = health_pb2.HealthCheckResponse
        for service in self._services:
            self._health.set(service, statuses.SERVING if ready else statuses.NOT_SERVING)

    def idle_seconds(self) -> float:
        """Return how long it is since a call was being served. Health checks do not count."""
        return self._gate.idle_seconds()

    def stop(self, grace: float = 0.0) -> None:
        """Give running calls `grace` seconds to finish, then cancel them and close the ports."""
        self._health.enter_graceful_shutdown()
        self._outer.stop(grace).wait()
        for server in self._servers:
            server.stop(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _add_server(self, threads: int) -> grpc.Server:
        # Threads start on demand. With one for every call that is let in, none waits for another.
        pool = ThreadPoolExecutor(threads, thread_name_prefix="rpc")
        server = grpc.server(
            pool, interceptors=[self._gate], options=_OPTIONS, maximum_concurrent_rpcs=threads
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        self._servers.append(server)
        return server


def start_server(
    servicers: Iterable[object], address: str = ANY_LOOPBACK_PORT, **options: Any
) -> Server:
    """Start a `Server` for servicers that need no stubs to it."""
    server = Server(address, **options)
    server.start(servicers)
    return server


def _bind(server: grpc.Server, address: str, identity: Identity | None = None) -> str:
    host, _ = split_address(address)
    try:
        if identity:
            return join_address(host, server.add_secure_port(address, server_credentials(identity)))
        return join_address(host, server.add_insecure_port(address))
    except RuntimeError:
        raise UnavailableError(
            f"cannot listen on {address}: it is in use, or not an address of this machine"
        ) from None
