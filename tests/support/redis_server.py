"""A real Redis server for tests, on a free loopback port."""

import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import redis

from tests.support.waiting import eventually

_START_SECONDS = 30
_SLOTS = 16_384


class RedisServer:
    """Keeps its data in `folder` with the settings of docs/storage.md, so it survives `kill`.

    `options` go to redis-server, as in `RedisServer(folder, "--requirepass", "secret")`.
    """

    def __init__(self, folder: Path, *options: str) -> None:
        program = shutil.which("redis-server")
        if not program:
            raise RuntimeError("the tests need redis-server on the PATH")
        folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._log = folder / "redis.log"
        self._command = [
            *(program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""),
            *("--dir", str(folder), "--logfile", str(self._log)),
            *("--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"),
            *options,
        ]
        self.start()

    def start(self) -> None:
        """Start the server, or start it again on the same port and data after `kill`."""
        self._log.write_text("")
        self._process = subprocess.Popen(self._command)
        deadline = time.monotonic() + _START_SECONDS
        while "Ready to accept connections" not in self._log.read_text():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"redis-server did not start:\n{self._log.read_text()}")
            time.sleep(0.01)

    @property
    def pid(self) -> int:
        return self._process.pid

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def client(self) -> redis.Redis:
        return redis.Redis.from_url(self.url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


@contextmanager
def redis_cluster(folder: Path, size: int = 3) -> Iterator[list[RedisServer]]:
    """Start nodes that share the slots evenly, and wait until each knows of all."""
    with ExitStack() as stack:
        nodes, buses = [], []
        for number in range(size):
            buses.append(free_port())
            options = ("--cluster-enabled", "yes", "--cluster-port", str(buses[-1]))
            options += ("--cluster-announce-ip", "127.0.0.1")
            nodes.append(stack.enter_context(RedisServer(folder / str(number), *options)))
            slots = _SLOTS * number // size, _SLOTS * (number + 1) // size - 1
            client = nodes[-1].client()
            client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            for earlier, bus in zip(nodes[:-1], buses, strict=False):
                client.execute_command("CLUSTER", "MEET", "127.0.0.1", earlier.port, bus)
        eventually(lambda: all(map(_is_in_a_whole_cluster, nodes)))
        yield nodes


def _is_in_a_whole_cluster(node: RedisServer) -> bool:
    return b"cluster_state:ok" in node.client().execute_command("CLUSTER", "INFO")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
