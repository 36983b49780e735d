"""A real kube-apiserver and etcd on loopback. With no controller and no node, nothing is run."""

import secrets
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.certificates import issue
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

type Kubectl = Callable[..., subprocess.CompletedProcess[str]]


@contextmanager
def api_server(folder: Path) -> Iterator[Kubectl]:
    """Yield a kubectl that knows this server alone, and fails on a warning."""
    identity, authority = issue(folder)
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "kubeconfig").touch()
    store, store_peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port = free_port()
    commands = {
        "etcd": [
            f"--data-dir={folder / 'etcd'}",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={store_peers}",
        ],
        "kube-apiserver": [
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--tls-cert-file={identity.certificate}",
            f"--tls-private-key-file={identity.key}",
            f"--token-auth-file={folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--service-account-issuer=test",
            f"--service-account-key-file={identity.certificate}",
            f"--service-account-signing-key-file={identity.key}",
        ],
    }
    options = [
        f"--kubeconfig={folder / 'kubeconfig'}",
        f"--cache-dir={folder / 'cache'}",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={authority}",
        f"--token={token}",
        "--warnings-as-errors",
    ]

    def kubectl(*arguments: str | Path, given: str = "") -> subprocess.CompletedProcess[str]:
        command = ["kubectl", *options, *arguments]
        return subprocess.run(command, input=given, capture_output=True, text=True)

    with ExitStack() as running:
        log = running.enter_context((folder / "log").open("wb"))
        processes = []
        for program, flags in commands.items():
            processes.append(subprocess.Popen([program, *flags], stdout=log, stderr=log))
            running.enter_context(processes[-1])
            running.callback(processes[-1].kill)

        def is_ready() -> bool:
            assert all(each.poll() is None for each in processes), (folder / "log").read_text()
            return kubectl("get", "--raw=/readyz").returncode == 0

        eventually(is_ready)
        yield kubectl
