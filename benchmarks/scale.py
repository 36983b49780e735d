"""What a library costs as it grows: time to open, search and add, memory, and disk.

    python -m benchmarks.scale SKETCHES_CSV FOLDER...

A folder is a library, or was made by `benchmarks.synthetic`. Each gets a fresh server, and is
searched through gRPC, one new sketch at a time, with its files in the page cache. The time after
encoding is the client's, less what the server's metrics give for that search's `EncodeQuery`.
"""

import argparse
import random
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path

import numpy as np
import psutil

import shapeseek
from benchmarks.synthetic import Place, opened
from deploy.load.servers import Target, one_process
from shapeseek.arrays import Floats
from shapeseek.rpc.channels import open_channel
from shapeseek.v1.indexer_pb2 import AddModelRequest, DeleteEntriesRequest
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.v1.library_pb2 import File, Model
from shapeseek_app.spreadsheets import read_image_labels
from shapeseek_indexer.stores.files import bytes_on_disk
from tests.support.redis_server import free_port

_COLUMNS = (
    *("Preset", "Stores", "Models", "Search p50 ms", "After encoding p50 ms", "p95 ms"),
    *("Like p50 ms", "Add ms", "First answer s", "Ready s", "Memory GB", "Index KB a model"),
)
_WARM_UP_SKETCHES = 30
_LIKED_MODELS = 40
_ADDED_MODELS = 5


def sample_sketches(listing: Path, count: int) -> list[bytes]:
    paths = [path for path, _ in read_image_labels(listing)]
    return [path.read_bytes() for path in random.Random(0).sample(paths, count)]


def measure(place: Place, sketches: Sequence[bytes]) -> list[str]:
    names = ("qdrant/storage", "redis") if place.servers else ("index",)
    folders, metrics = [place.folder / name for name in names], f"127.0.0.1:{free_port()}"
    options = [*place.serve_options(), f"--metrics-listen={metrics}"]
    _read_into_page_cache(folders)
    started, first_answers = time.perf_counter(), []

    def search_at_once(target: Target) -> None:
        with target.connect() as library:
            library.search(sketch=sketches[0])
        first_answers.append(time.perf_counter() - started)

    with one_process(options, search_at_once) as target, target.connect() as library:
        ready_seconds = time.perf_counter() - started
        info = library.info()
        whole, after_encoding = _time_searches(library, sketches, metrics)[:, _WARM_UP_SKETCHES:]
        likes = _time_likes(library)
        adds = _time_adds(target.address)
        processes = [target.process, *target.process.children(recursive=True)]
        processes += [psutil.Process(server.pid) for server in place.servers or ()]
        memory = sum(each.memory_info().rss - each.memory_info().shared for each in processes)
    index_bytes = sum(map(bytes_on_disk, folders))
    return [
        f"`{info.preset}`",
        "servers" if place.servers else "embedded",
        f"{info.models:,}",
        *(f"{each:.1f}" for each in [np.median(whole), *np.percentile(after_encoding, [50, 95])]),
        f"{np.median(likes):.1f}",
        f"{np.median(adds):.0f}",
        f"{first_answers[0]:.1f}",
        f"{ready_seconds:.1f}",
        f"{memory / 1e9:.2f}",
        f"{index_bytes / info.models / 1_000:.1f}",
    ]


def _read_into_page_cache(folders: Iterable[Path]) -> None:
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with suppress(FileNotFoundError), path.open("rb") as file:
            while file.read(1 << 20):
                pass


def _time_searches(library: shapeseek.Library, sketches: Sequence[bytes], metrics: str) -> Floats:
    """Give (2, sketches): the milliseconds of whole searches, and those less their encoding."""
    whole, encoded = [], [_encoding_milliseconds(metrics)]
    for sketch in sketches:
        whole += _milliseconds(lambda each: library.search(sketch=each), [sketch])
        encoded.append(_encoding_milliseconds(metrics))
    return np.array([whole, whole - np.diff(encoded)])


def _encoding_milliseconds(metrics: str) -> float:
    """Give the time that the server has spent on encoding queries so far."""
    return 1_000 * _metric(metrics, r'shapeseek_rpc_seconds_sum\{.*"EncodeQuery".*\}')


def _metric(address: str, pattern: str) -> float:
    """Add up the samples whose names and labels match."""
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
    return sum(map(float, re.findall(rf"^{pattern} (\S+)", text, re.MULTILINE)))


def _time_likes(library: shapeseek.Library) -> list[float]:
    """Time searches for more like a model, which need no encoding."""
    names = [entry.name for entry in islice(library.entries(), 25 * _LIKED_MODELS)]
    chosen = random.Random(0).sample(names, min(len(names), _LIKED_MODELS))
    return _milliseconds(lambda name: library.search(like=name), chosen)


def _time_adds(address: str) -> list[float]:
    """Time whole adds, with their encoding, of small tetrahedra that no run has added before."""
    files = [File(name=f"added-{n}.obj", data=_tetrahedron()) for n in range(_ADDED_MODELS)]
    with open_channel(address) as channel:
        indexer = IndexerServiceStub(channel)
        try:
            requests = [AddModelRequest(model=Model(mesh=each)) for each in files]
            return _milliseconds(indexer.AddModel, requests)
        finally:
            indexer.DeleteEntries(DeleteEntriesRequest(names=[each.name for each in files]))


def _tetrahedron() -> bytes:
    corners = [f"v {x} {y} {z}" for x, y, z in np.random.default_rng().random((4, 3))]
    return "\n".join([*corners, "f 1 2 3", "f 1 3 4", "f 1 4 2", "f 2 4 3"]).encode()


def _milliseconds(call: Callable[..., object], arguments: Iterable[object]) -> list[float]:
    times = []
    for argument in arguments:
        started = time.perf_counter()
        call(argument)
        times.append(1_000 * (time.perf_counter() - started))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--queries", type=int, default=200)
    options = parser.parse_args()
    sketches = sample_sketches(options.sketches, _WARM_UP_SKETCHES + options.queries)
    print("|", " | ".join(_COLUMNS), "|")
    print("|---" * len(_COLUMNS) + "|")
    for folder in options.folders:
        with opened(folder) as place:
            print("|", " | ".join(measure(place, sketches)), "|", flush=True)


if __name__ == "__main__":
    main()
