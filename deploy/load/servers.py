"""The servers under load: one that runs already, one process, or replicas behind names."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import shapeseek
from shapeseek_app.launcher.settings import GRPC_SERVICES
from tests.support.name_server import NameServer
from tests.support.redis_server import free_port
from tests.support.serving import Serving

_WARM = "warmed up for the preset"


@dataclass(frozen=True)
class Target:
    """A server's address and, if it was started here, its process."""

    address: str
    process: psutil.Process | None = None

    def connect(self) -> shapeseek.Library:
        return shapeseek.connect(self.address, token=os.environ.get("SHAPESEEK_TOKEN"))

    def usage(self) -> tuple[float, float]:
        """Return the CPU seconds and resident megabytes of the process and its workers."""
        if not self.process:
            return float("nan"), float("nan")
        seconds = resident = 0.0
        for process in self.process, *self.process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])  # with those of workers that have ended
                resident += process.memory_info().rss
        return seconds, resident / 1e6


@contextmanager
def one_process(
    options: Sequence[str], while_warming: Callable[[Target], object] = lambda target: None
) -> Iterator[Target]:
    with (
        TemporaryDirectory() as logs,
        Serving(Path(logs, "serve.log"), *GRPC_SERVICES, *options) as server,
    ):
        target = Target(server.address, psutil.Process(server.process.pid))
        while_warming(target)
        server.wait_for(r"INFO ready\n", seconds=1_200)  # a large library takes minutes to read
        yield target


class Replicas:
    """Two processes of each service behind a name, and one in front that forwards to them.

    As in Kubernetes, a name lists only the replicas that are ready. A library folder can have
    just one indexer.
    """

    def __init__(self, options: Sequence[str], running: ExitStack) -> None:
        self._options, self._running = options, running
        self._logs = Path(running.enter_context(TemporaryDirectory()))
        self._names = running.enter_context(NameServer())
        self._port = free_port()
        self._hosts = (f"127.0.0.{number}" for number in itertools.count(2))
        self._servers: dict[str, Serving] = {}

        is_shared = "SHAPESEEK_REDIS" in os.environ or any("--redis" in o for o in options)
        self.services = ["encoder", "ranker", *(["indexer"] if is_shared else [])]
        names = sorted([*GRPC_SERVICES, *self.services], key=lambda name: name != "indexer")
        started = [(name, self._start(name)) for name in names]
        front = self._servers[self._start("web")]
        for name, host in started:
            self._publish(name, host)
        front.wait_for(_WARM)
        self.address = front.address

    def replace_each(self) -> int:
        """Start a new replica and then stop an old one, for each. Return how many."""
        old = [(name, host) for name in self.services for host in self._listed(name)]
        for name, host in old:
            self._publish(name, self._start(name))
            # A name can lag behind, so it lists this replica until it has gone.
            self._servers[host].process.terminate()
            if self._servers[host].wait():
                raise RuntimeError(f"the {name} did not stop cleanly:\n{self._servers[host].log}")
            self._listed(name).remove(host)
        return len(old)

    def _start(self, service: str) -> str:
        host = next(self._hosts)
        peers = {name: self._names.target(f"{name}.test", self._port) for name in GRPC_SERVICES}
        server = Serving(
            self._logs / host, service, *self._options, listen=f"{host}:{self._port}", **peers
        )
        self._servers[host] = self._running.enter_context(server)
        return host

    def _publish(self, service: str, host: str) -> None:
        self._servers[host].wait_for(_WARM)
        self._listed(service).append(host)

    def _listed(self, service: str) -> list[str]:
        return self._names.hosts[f"{service}.test"]
