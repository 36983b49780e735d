"""Measures each pod's memory, for the requests and limits in deploy/k8s.

It starts the overlay one-node as tests/deploy does, adds generated models and searches in every way
at once. A pod's figure is the resident memory of all its processes, shared libraries included.

    make .tools/installed
    PATH=$PWD/.tools/bin:$PATH python -m benchmarks.pod_memory
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

import shapeseek
from shapeseek.limits import MEBIBYTE
from shapeseek.presets import preset_named
from shapeseek_app.demo import sketch, write_models
from shapeseek_encoder.semantic.weights import ensure_weights
from tests.deploy.deployments import containers_of
from tests.deploy.manifests import SECRETS
from tests.deploy.node import Node, Pod

_TOKEN = SECRETS["SHAPESEEK_WRITE_TOKEN"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--models", type=int, default=6)
    parser.add_argument("--kernels", type=Path, help="numba's cache; an empty one by default")
    options = parser.parse_args()
    ensure_weights(preset_named("full").semantic)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models = write_models(folder / "models", count=options.models)
        with Node(folder, options.kernels or folder / "kernels") as node:
            node.start(containers_of("one-node", "full"))
            ready = {name: resident_bytes(pod) for name, pod in node.pods.items()}
            peak = dict(ready)
            with ThreadPoolExecutor(1) as background:
                work = background.submit(use, node, folder / "models", models[0])
                while not work.done():
                    for name, pod in node.pods.items():
                        peak[name] = max(peak[name], resident_bytes(pod))
                    time.sleep(0.2)
                work.result()

    print("| Pod | Ready, MiB | Peak, MiB |\n|---|---|---|")
    for name in ready:
        print(f"| {name} | {ready[name] // MEBIBYTE:,} | {peak[name] // MEBIBYTE:,} |")


def use(node: Node, models: Path, mesh: Path) -> None:
    with shapeseek.connect(f"{node.pods['ranker-0'].address}:8471", token=_TOKEN) as library:
        assert not library.add(models).failed
        photo = library.thumbnail(next(library.entries()).name)
        queries = [{"sketch": sketch("mug")}, {"text": "mug"}, {"photo": photo}, {"mesh": mesh}]
        with ThreadPoolExecutor(8) as callers:
            assert all(callers.map(lambda query: library.search(**query), 2 * queries))
    httpx.post(
        f"http://{node.pods['web-0'].address}:8470/api/search",
        headers={"Host": "localhost", "Authorization": f"Bearer {_TOKEN}"},
        data={"text": "mug"},
        timeout=None,
    ).raise_for_status()


def resident_bytes(pod: Pod) -> int:
    total = 0
    for process in psutil.Process(pod.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


if __name__ == "__main__":
    main()
