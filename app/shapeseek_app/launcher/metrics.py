"""Serves the process's metrics to Prometheus."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import disable_created_metrics, start_http_server

from shapeseek.errors import UnavailableError
from shapeseek.rpc.addresses import join_address, split_address


@contextmanager
def metrics_server(address: str) -> Iterator[str]:
    """Serve at `address`, and yield the URL to scrape."""
    host, port = split_address(address)
    disable_created_metrics()
    try:
        server, _ = start_http_server(port, host)
    except OSError as error:
        raise UnavailableError(f"cannot serve metrics on {address}: {error.strerror}") from None
    with server:
        try:
            yield f"http://{join_address(host, server.server_port)}/metrics"
        finally:
            server.shutdown()
