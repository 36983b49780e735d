"""Runs containers without an engine: this machine's programs, confined by bubblewrap.

Each has its user, its volumes on a read-only root, and a loopback address of its own in place of
0.0.0.0. Host names resolve as a cluster's do, most of them only while their pod is ready.
"""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import grpc
import httpx
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc
from platformdirs import user_cache_path

from tests.deploy.containers import Container
from tests.deploy.manifests import CHECKOUT
from tests.support.qdrant_server import PROGRAM as QDRANT_PROGRAM
from tests.support.waiting import PATIENCE_SECONDS

_START_SECONDS = 400
_PROBE_SECONDS = 5


class Pod:
    def __init__(self, container: Container, address: str, sandbox: list[str], log: Path) -> None:
        self.container = container
        self.address = address
        self.log = log
        self._sandbox = sandbox
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            command = self._confined(self.container.command)
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def stop(self) -> int:
        """Send SIGTERM, which bubblewrap would not pass on, and return the exit status."""
        for child in psutil.Process(self.process.pid).children():
            child.terminate()
        return self.process.wait(PATIENCE_SECONDS)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        """Do what `kubectl exec` does."""
        return subprocess.run(self._confined(list(command)), capture_output=True, text=True)

    def passes(self, probe: str) -> bool:
        with suppress(grpc.RpcError, httpx.TransportError):
            match self.container.probes.get(probe):
                case {"grpc": asked}:
                    request = health_pb2.HealthCheckRequest(service=asked.get("service"))
                    with grpc.insecure_channel(f"{self.address}:{asked['port']}") as channel:
                        answer = health_pb2_grpc.HealthStub(channel).Check(request, _PROBE_SECONDS)
                    return answer.status == answer.SERVING
                case {"httpGet": {"port": port, "path": path}}:
                    return httpx.get(f"http://{self.address}:{port}{path}").is_success
                case {"exec": {"command": command}}:
                    return self.run(*command).returncode == 0
                case None:
                    return True
        return False

    def _confined(self, command: list[str]) -> list[str]:
        program, *arguments = (word.replace("127.0.0.1", self.address) for word in command)
        own_address = {"redis-server": ["--bind", self.address], "redis-cli": ["-h", self.address]}
        return [*self._sandbox, program, *own_address.get(program, []), *arguments]


class Node:
    """Keeps volumes and logs in `folder`. All pods share `kernels` as /cache, to compile once."""

    def __init__(self, folder: Path, kernels: Path) -> None:
        self.pods: dict[str, Pod] = {}
        self._folder = folder
        self._kernels = kernels
        self._network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        (folder / "hosts").touch()
        # Nothing listens there, so a name that is not published fails at once, on this machine.
        (folder / "resolv.conf").write_text(f"nameserver {self._network}.254\n")

    def start(self, containers: list[Container]) -> None:
        """Start them all at once, as `kubectl apply` does, and wait until all are ready."""
        for container in containers:
            address = f"{self._network}.{len(self.pods) + 1}"
            log = self._folder / f"{container.name}.log"
            self.pods[container.name] = Pod(
                container, address, self._sandbox(container, address), log
            )
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while waiting := self.publish():
            for pod in waiting:
                is_late = time.monotonic() > deadline
                has_ended = pod.process.poll() is not None
                # A Qdrant node exits if it is up before the one that it joins.
                is_retried = "QDRANT_BOOTSTRAP" in pod.container.environment
                assert not is_late and (is_retried or not has_ended), pod.log.read_text()
                if has_ended:
                    pod.start()
            time.sleep(1)

    def publish(self) -> list[Pod]:
        """Bring the host names up to date, and return the pods that are not ready."""
        waiting = [pod for pod in self.pods.values() if not pod.passes("readiness")]
        lines = ["127.0.0.1 localhost\n"]
        for pod in self.pods.values():
            later = [] if pod in waiting else pod.container.host_names_when_ready
            lines += [f"{pod.address} {name}\n" for name in [*pod.container.host_names, *later]]
        hosts = self._folder / "hosts"
        if hosts.read_text() != "".join(lines):
            hosts.write_text("".join(lines))
        return waiting

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pod in self.pods.values():
            pod.process.kill()
            pod.process.wait()

    def _sandbox(self, container: Container, address: str) -> list[str]:
        programs = [Path(sys.executable).parent, Path(shutil.which("redis-server")).parent]
        environment = {
            **{
                name: each.replace("0.0.0.0", address)
                for name, each in container.environment.items()
            },
            "PATH": os.pathsep.join(map(str, programs)),
            "PYTHONPATH": os.environ.get("PYTHONPATH", str(CHECKOUT)),
            "QDRANT__SERVICE__HOST": address,
        }
        shown = ["/usr", "/lib", "/lib64", "/etc", "/sys", "/proc", CHECKOUT, sys.base_prefix]
        read_only = {path: path for path in [*shown, *(each.parent for each in programs)]} | {
            "/etc/hosts": self._folder / "hosts",
            "/etc/resolv.conf": self._folder / "resolv.conf",
            "/opt/shapeseek/cache/shapeseek": user_cache_path("shapeseek"),
        }
        if QDRANT_PROGRAM:
            read_only["/qdrant/qdrant"] = QDRANT_PROGRAM

        # Qdrant's image starts in its own folder, and keeps its data below that.
        start = "/qdrant" if container.name.startswith("qdrant") else "/"
        words = ["bwrap", "--die-with-parent", "--clearenv", "--chdir", start, "--dev", "/dev"]
        words += ["--unshare-user", "--uid", container.user, "--gid", container.user]
        for name, value in environment.items():
            words += ["--setenv", name, value]
        for path, volume in container.volumes.items():
            source = self._kernels if path == "/cache" else self._folder / "volumes" / volume
            source.mkdir(parents=True, exist_ok=True)
            words += ["--bind", source, path]
        for path, source in read_only.items():
            words += ["--ro-bind-try", source, path]
        return [*map(str, words), "--remount-ro", "/"]
