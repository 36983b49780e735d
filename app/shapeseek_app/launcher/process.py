"""The life of a serving process: start, warm up, wait for a reason to stop, and drain."""

import gc
import logging
import os
import secrets
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

import grpc
from threadpoolctl import threadpool_limits

from shapeseek.machine import usable_cores
from shapeseek.rpc.access import Tokens
from shapeseek.rpc.channels import open_channel
from shapeseek.rpc.server import RUNNING_CALLS, Server
from shapeseek_app.launcher.logs import set_up_logging
from shapeseek_app.launcher.metrics import metrics_server
from shapeseek_app.launcher.readiness import Readiness
from shapeseek_app.launcher.services import Channels, Service, build_service
from shapeseek_app.launcher.settings import GRPC_SERVICES, Settings
from shapeseek_app.launcher.tenancy import Tenancy

logger = logging.getLogger(__name__)

# Kubernetes kills a process 30 seconds after it asks it to stop.
_PAGE_DRAIN_SECONDS = 5
_DRAIN_SECONDS = 20
_WATCH_SECONDS = 0.1
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


def serve(settings: Settings, on_page: Callable[[str], None] | None = None) -> None:
    """Serve until told to stop. `on_page` is given the page's URL once it can be opened."""
    local_token = secrets.token_urlsafe()
    tokens = _completed(settings.tokens, local_token if settings.library else None)
    set_up_logging([*settings.secrets, local_token], settings.log_format)
    use_one_thread_per_call()
    with ExitStack() as running:
        tenancy = None
        if settings.library:
            on_demand = settings.idle_seconds is not None
            tenancy = running.enter_context(Tenancy(settings.library, on_demand=on_demand))
        if settings.metrics_listen:
            url = running.enter_context(metrics_server(settings.metrics_listen))
            logger.info("metrics are at %s", url)
        server, services, channels = _start_services(settings, tokens, running)
        if "web" in settings.services:
            from shapeseek_app.launcher.page import page_server

            page = page_server(settings, server.loopback_address, tokens.write, _PAGE_DRAIN_SECONDS)
            url = running.enter_context(page)
            logger.info("the page is at %s", url)
        stopping = _stop_on_signals()
        running.callback(stopping.set)
        running.callback(server.begin_draining)
        if tenancy:
            tenancy.publish(server.loopback_address, local_token)
            running.callback(tenancy.withdraw)
        readiness = Readiness(settings, channels, server.set_ready, stopping)
        threading.Thread(target=_get_ready, args=(readiness, services), daemon=True).start()
        if on_page:
            on_page(url)
        while not stopping.wait(_WATCH_SECONDS):
            if tenancy and _should_leave(tenancy, server, settings.idle_seconds):
                break
        logger.info("stopping")


def _completed(tokens: Tokens, local_token: str | None) -> Tokens:
    """Add the local token, and a write token for the services' own calls if they need one."""
    write = tokens.write or (secrets.token_urlsafe() if tokens.required else None)
    return replace(tokens, write=write, local=local_token)


def use_one_thread_per_call() -> None:
    """Calls and workers fill the cores already, and BLAS threads would spin against them."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # for libraries loaded later
    threadpool_limits(1)


def _start_services(
    settings: Settings, tokens: Tokens, running: ExitStack
) -> tuple[Server, list[Service], Channels]:
    server = Server(
        settings.listen,
        tokens=tokens,
        identity=settings.identity,
        health_address=settings.health_listen,
        running=max(RUNNING_CALLS, 2 * usable_cores()),  # enough to keep every core's worker fed
        waiting=settings.queue,
    )
    here = [name for name in GRPC_SERVICES if name in settings.services]
    elsewhere = [name for name in settings.peers if name not in here]
    peers = _open_peers(elsewhere, settings, running, internal=False)
    channels = _open_peers(elsewhere, settings, running, internal=True)
    channels |= dict.fromkeys(here, server.direct_channel())
    services = [
        running.enter_context(closing(build_service(name, settings, channels))) for name in here
    ]
    server.start(services, peers=peers, ready=False)
    running.callback(server.stop, _DRAIN_SECONDS)
    logger.info("serving %s on %s", ", ".join([*here, *peers]), server.address)
    if server.health_address:
        logger.info("health checks on %s", server.health_address)
    return server, services, channels


def _open_peers(
    names: list[str], settings: Settings, running: ExitStack, *, internal: bool
) -> dict[str, grpc.Channel]:
    token = settings.tokens.write or settings.tokens.read
    open_peer = partial(open_channel, token=token, tls=settings.peer_tls, proxy=False)
    return {
        name: running.enter_context(open_peer(settings.peers[name], internal=internal))
        for name in names
    }


def _stop_on_signals() -> threading.Event:
    """Return an event that SIGTERM or Ctrl-C sets. A second signal ends the process at once."""
    stopping = threading.Event()

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # Not here: the interrupted thread may be holding the event's own lock.
        threading.Thread(target=stopping.set).start()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    return stopping


def _get_ready(readiness: Readiness, services: list[Service]) -> None:
    readiness.attain(services)
    # What is loaded by now stays, and each full collection would stall all calls to go through it.
    gc.freeze()


def _should_leave(tenancy: Tenancy, server: Server, idle_limit: float | None) -> bool:
    if tenancy.is_lost():
        # Closing the stores would write to a path that may be another library's by now.
        logger.warning("the library's folder is gone")
        os._exit(1)
    if idle_limit is not None:
        tenancy.withdraw_if_idle(server.idle_seconds, idle_limit)
    return tenancy.is_withdrawn()
