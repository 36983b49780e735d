"""Serves the web page from a thread of the process."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

import shapeseek
from shapeseek.errors import UnavailableError
from shapeseek.rpc.addresses import join_address, split_address
from shapeseek_app.launcher.settings import Settings
from shapeseek_app.web import create_app


@contextmanager
def page_server(settings: Settings, address: str, token: str | None, grace: int) -> Iterator[str]:
    """Serve the page for the gRPC server at `address`, and yield the page's URL."""
    identity = settings.identity
    host, port = split_address(settings.web_listen)
    with _listen(host, port) as listener, shapeseek.connect(address, token=token) as library:
        app = create_app(
            library,
            allowed_hosts=settings.allowed_hosts,
            read_token=settings.tokens.read,
            write_token=settings.tokens.write,
        )
        config = uvicorn.Config(
            app,
            ssl_certfile=identity.certificate if identity else None,
            ssl_keyfile=identity.key if identity else None,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=grace,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="page")
        scheme = "https" if identity else "http"
        url = f"{scheme}://{join_address(host, listener.getsockname()[1])}/"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UnavailableError(
            f"cannot serve the page on {join_address(host, port)}: {error.strerror}"
        ) from None
    # Connections inherit this. Without it an answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
