"""Fills a library with synthetic models: the features of a backup's real ones, plus noise.

    python -m benchmarks.synthetic BACKUP FOLDER --models 100000 [--servers]

It goes on from the models that are there. They take the indexer's own writes, in batches as a
restore does, but have no pictures. With --servers, the stores are a Redis and the Qdrant that
SHAPESEEK_TEST_QDRANT names, which keep their data in the folder.
"""

import argparse
import hashlib
import json
import uuid
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from shapeseek.arrays import unit_rows
from shapeseek.features import Features, ViewVectors
from shapeseek.v1.encoder_pb2 import EncodedPart, EncodeModelResponse
from shapeseek.v1.library_pb2 import Root, Source
from shapeseek.v1.storage_pb2 import Deposit, Item
from shapeseek.wire import pack_features, unpack_features
from shapeseek_indexer import deposits, editing, generations
from shapeseek_indexer.backups import MANIFEST_NAME, member_name
from shapeseek_indexer.library import Library
from shapeseek_indexer.stores import Stores, embedded_stores, server_stores
from tests.support import qdrant_server
from tests.support.redis_server import RedisServer

# The length of the noise that is added to a unit vector.
_NOISE = 0.5
_BATCH = 1_000
_ROOT = "synthetic"


@dataclass(frozen=True)
class Place:
    """Where a library is: in a folder, or on servers that keep their data in it."""

    folder: Path
    servers: tuple[qdrant_server.QdrantServer, RedisServer] | None = None

    def stores(self) -> Stores:
        if not self.servers:
            return embedded_stores(self.folder)
        return server_stores(*self._urls(), "shapeseek")

    def serve_options(self) -> list[str]:
        if not self.servers:
            return [f"--library={self.folder}"]
        options = zip(("qdrant", "redis", "files"), self._urls(), strict=True)
        return [f"--{name}={url}" for name, url in options]

    def _urls(self) -> tuple[str, str, str]:
        qdrant, redis = self.servers
        return qdrant.url, redis.url, str(self.folder / "files")


@contextmanager
def opened(folder: Path, *, servers: bool = False) -> Iterator[Place]:
    """Start the folder's servers, if it has them or is to have them."""
    if not (servers or (folder / "qdrant").exists()):
        yield Place(folder)
        return
    if not qdrant_server.PROGRAM:
        raise SystemExit("set SHAPESEEK_TEST_QDRANT to the path of Qdrant's program")
    with (
        qdrant_server.QdrantServer(folder / "qdrant") as qdrant,
        RedisServer(folder / "redis") as redis,
    ):
        yield Place(folder, (qdrant, redis))


def perturb(features: Features, seed: int) -> Features:
    """Move all the vectors of a channel by one random offset. Words stay as they are."""
    generator = np.random.default_rng(seed)

    def moved(views: ViewVectors | None) -> ViewVectors | None:
        if views is None:
            return None
        shift = _NOISE * unit_rows(generator.standard_normal(views.keys.shape[1], np.float32))
        return replace(
            views,
            vectors=unit_rows(views.vectors + shift),
            keys=unit_rows(views.keys + shift),
            node=None if views.node is None else unit_rows(views.node + shift),
        )

    channels = {name: moved(getattr(features, name)) for name in ("contour", "semantic", "shape")}
    return Features(words=features.words, **channels)


def fill(stores: Stores, backup: zipfile.ZipFile, count: int) -> None:
    library = Library(stores)
    with library.view() as state:
        present, is_new = len(state.items), not state.header.space
    if is_new:
        _create(library, backup)
    parts = (
        EncodeModelResponse.FromString(backup.read(name)).parts[0]
        for name in backup.namelist()
        if name.startswith("encodings/")
    )
    real = [(part, replace(unpack_features(part.features), words=None)) for part in parts]
    library.stores = replace(stores, files=SimpleNamespace(write=lambda path, data: None))
    for numbers in batched(range(present, count), _BATCH, strict=False):
        _add(library, real, numbers)


def _create(library: Library, backup: zipfile.ZipFile) -> None:
    generation = json.loads(backup.read(MANIFEST_NAME))["generation"]
    kind = Deposit.KIND_VOCABULARY
    artifact = backup.read(member_name(Deposit(kind=kind, digest=generation["vocabulary"])))
    space = generations.write_artifact(library, kind, artifact)
    library.commit(lambda state, edit: generations.switch(state, edit, space, generation["preset"]))
    editing.put_root(library, Root(name=_ROOT, location=str(Path("/", _ROOT))), is_local=True)


def _add(
    library: Library, real: Sequence[tuple[EncodedPart, Features]], numbers: Sequence[int]
) -> None:
    models = {}
    for number in numbers:
        part, vectors = real[number % len(real)]
        features = pack_features(perturb(vectors, number))
        if part.features.HasField("words"):
            features.words.CopyFrom(part.features.words)
        digest = hashlib.sha256(b"%d" % number).hexdigest()
        models[digest] = [EncodedPart(features=features, facts=part.facts)]
    with library.view() as state:
        space = state.header.space
    written = deposits.write_encodings(library, space, models)

    def publish(state, edit) -> None:
        for number, deposit in zip(numbers, written, strict=True):
            deposits.publish(state, edit, deposit)
            name = f"{number // 1_000}/synthetic-{number}.stl"
            source = Source(root=_ROOT, path=name)
            item = Item(name=name, digest=deposit.digest, source=source, referenced=True)
            item.parts[""].id = uuid.uuid4().hex
            edit.put(item)

    library.commit(publish)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backup", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=int, default=100_000)
    parser.add_argument("--servers", action="store_true")
    options = parser.parse_args()
    with (
        zipfile.ZipFile(options.backup) as backup,
        opened(options.folder, servers=options.servers) as place,
        closing(place.stores()) as stores,
    ):
        fill(stores, backup, options.models)


if __name__ == "__main__":
    main()
