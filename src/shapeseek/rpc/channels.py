"""Channels whose calls raise `shapeseek.errors`, and inherit from the call being served."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import grpc

from shapeseek.rpc.addresses import check_target, may_use_proxy
from shapeseek.rpc.balancing import CHANNEL_OPTIONS
from shapeseek.rpc.calls import Headers, channel_headers, inherit
from shapeseek.rpc.status import error_of
from shapeseek.rpc.tls import Trust, channel_credentials


def open_channel(
    address: str,
    *,
    token: str | None = None,
    tls: Trust = False,
    internal: bool = False,
    proxy: bool = True,
) -> grpc.Channel:
    """Open a channel to every replica at "host:port". It connects on the first call.

    Args:
        tls: True to trust the public authorities, or the path of a PEM file to trust that alone.
        internal: For one service's channel to another: its calls pass the server's queue.
        proxy: Whether to heed `https_proxy`, which would hide all replicas but one.
    """
    check_target(address)
    options = (
        *CHANNEL_OPTIONS,
        ("grpc.max_receive_message_length", -1),
        ("grpc.enable_http_proxy", int(proxy and may_use_proxy(address))),
    )
    headers = channel_headers(token, internal=internal)
    if tls:
        channel = grpc.secure_channel(address, channel_credentials(tls), options)
    else:
        channel = grpc.insecure_channel(address, options)
    return grpc.intercept_channel(channel, _Interceptor(address, headers))


class _Outcome:
    """A call's future or stream of responses, with its failure translated."""

    def __init__(self, address: str) -> None:
        self.call: Any = None
        self._address = address
        self._request_failure: Exception | None = None

    def watch(self, requests: Iterator[Any]) -> Iterator[Any]:
        """Remember why a stream of requests broke off, which gRPC would report as UNKNOWN."""
        try:
            yield from requests
        except Exception as failure:
            self._request_failure = failure
            raise

    def result(self, timeout: float | None = None) -> Any:
        return self._translating(self.call.result, timeout)

    def __iter__(self) -> _Outcome:
        return self

    def __next__(self) -> Any:
        return self._translating(next, self.call)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.call, name)

    def _translating(self, function: Callable[[Any], Any], argument: Any) -> Any:
        try:
            return function(argument)
        except grpc.RpcError as failure:
            raise self._request_failure or error_of(failure, self._address) from None


class _Interceptor(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    def __init__(self, address: str, headers: Headers) -> None:
        self._address = address
        self._headers = headers

    def _send_one(self, continuation: Any, details: Any, request: Any) -> Any:
        outcome = _Outcome(self._address)
        outcome.call = continuation(self._completed(details), request)
        return outcome

    def _send_many(self, continuation: Any, details: Any, requests: Any) -> Any:
        outcome = _Outcome(self._address)
        outcome.call = continuation(self._completed(details), outcome.watch(requests))
        return outcome

    intercept_unary_unary = intercept_unary_stream = _send_one  # type: ignore[assignment]
    intercept_stream_unary = intercept_stream_stream = _send_many  # type: ignore[assignment]

    def _completed(self, details: Any) -> SimpleNamespace:
        metadata, timeout = inherit([*(details.metadata or ()), *self._headers], details.timeout)
        # gRPC keeps the original value of each detail that is left out.
        return SimpleNamespace(metadata=metadata, timeout=timeout)
