"""A gRPC server for any of the services, with standard health and reflection."""

import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, cast

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from shapeseek.errors import UnavailableError
from shapeseek.limits import MAX_QUEUED_REQUESTS
from shapeseek.rpc.access import Access, Tokens, check_exposure
from shapeseek.rpc.addresses import ANY_LOOPBACK_PORT, is_loopback, join_address, split_address
from shapeseek.rpc.balancing import CONNECTION_SECONDS
from shapeseek.rpc.calls import current_call
from shapeseek.rpc.chunks import MAX_MESSAGE_BYTES
from shapeseek.rpc.contract import SERVICES
from shapeseek.rpc.direct import DirectChannel
from shapeseek.rpc.gate import Gate
from shapeseek.rpc.handlers import Handlers, forwarding_handlers, service_of, serving_handlers
from shapeseek.rpc.reflection import enable_reflection
from shapeseek.rpc.tls import Identity, server_credentials

LIVENESS = "liveness"
RUNNING_CALLS = 8

# More than the queues hold, since calls from other services and forwarded ones pass them.
_THREADS = 1_024
_HEALTH_THREADS = 16
_STATUSES = health_pb2.HealthCheckResponse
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
    this machine without TLS.
    """

    def __init__(
        self,
        address: str = ANY_LOOPBACK_PORT,
        *,
        tokens: Tokens = _NO_TOKENS,
        identity: Identity | None = None,
        health_address: str | None = None,
        running: int = RUNNING_CALLS,
        waiting: int = MAX_QUEUED_REQUESTS,
        connection_seconds: float = CONNECTION_SECONDS,
    ) -> None:
        check_exposure(address, tokens)
        self._write_token = tokens.write
        self._gate = Gate(tokens, running=running, waiting=waiting)
        self._handlers: Handlers = {}
        self._health = health.HealthServicer()
        self._health.set(LIVENESS, _STATUSES.SERVING)
        self._health_lock = threading.Lock()
        self._is_draining = False
        self._services = [health.OVERALL_HEALTH]
        self._servers: list[grpc.Server] = []
        age = ("grpc.max_connection_age_ms", round(1_000 * connection_seconds))
        self._main = self._add_server(max(_THREADS, 4 * (running + waiting)), age)
        self.address = self.loopback_address = _bind(self._main, address, identity)
        if identity or not is_loopback(address):
            self.loopback_address = _bind(self._main, ANY_LOOPBACK_PORT)
        self.health_address = health_address and _bind(
            self._add_server(_HEALTH_THREADS), health_address
        )

    def direct_channel(self) -> grpc.Channel:
        """Return the channel by which its services call each other, even while it drains."""
        return cast(grpc.Channel, DirectChannel(self._handlers, token=self._write_token))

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
        for service, methods in services.items():
            self._handlers |= {f"/{service.full_name}/{name}": methods[name] for name in methods}
            self._main.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(service.full_name, methods)]
            )
        names = [service.full_name for service in services]
        enable_reflection([*names, health.SERVICE_NAME], self._main)
        self._services += names
        self.set_ready(ready)
        for server in self._servers:
            server.start()

    def set_ready(self, ready: bool) -> None:
        """Set what health checks answer, but for liveness. Calls are served either way."""
        with self._health_lock:
            status = _STATUSES.SERVING if ready and not self._is_draining else _STATUSES.NOT_SERVING
            for service in self._services:
                self._health.set(service, status)

    def begin_draining(self) -> None:
        """Be unready from now on."""
        self._is_draining = True
        self.set_ready(False)

    def idle_seconds(self) -> float:
        """Return how long it is since a call was being served. Health checks do not count."""
        return self._gate.idle_seconds()

    def stop(self, grace: float = 0.0) -> None:
        """Give running calls `grace` seconds to finish, then cancel them and close the ports."""
        self.begin_draining()
        self._main.stop(grace).wait()
        for server in self._servers:
            server.stop(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _add_server(self, threads: int, *options: tuple[str, int]) -> grpc.Server:
        # Threads start on demand. With one for every call that is let in, none waits for another.
        pool = ThreadPoolExecutor(threads, thread_name_prefix="rpc")
        server = grpc.server(
            pool,
            interceptors=[self._gate],
            options=(*_OPTIONS, *options),
            maximum_concurrent_rpcs=threads,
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
