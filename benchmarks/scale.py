"""How the index and a sketch search grow from a real library to a large synthetic one.

    python -m benchmarks.scale LIBRARY_FOLDER SKETCHES_CSV [--models 20000] [--keep FOLDER]

The synthetic models have the real ones' features plus noise. They go through the indexer's own
write path, with a stand-in for the encoder. Each library is then searched through gRPC, in a
freshly started server, with sketches that it has not seen, and then with the same ones again,
when the ranker holds their candidates' features.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

import shapeseek
from shapeseek import local
from shapeseek.arrays import Floats, unit_rows
from shapeseek.features import Features, ViewVectors
from shapeseek.rpc.channels import open_channel
from shapeseek.v1 import encoder_pb2, indexer_pb2, library_pb2
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.wire import pack_features, unpack_features
from shapeseek_app.spreadsheets import read_image_labels
from shapeseek_indexer import adding, editing, generations
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.library import Library
from shapeseek_indexer.stores import embedded_stores
from shapeseek_indexer.stores.files import bytes_on_disk

# The length of the noise that is added to a unit vector.
_NOISE = 0.5
_WRITERS = 4
_WARM_UP_SKETCHES = 20


class PerturbingEncoder(Encoder):
    """Answers with a real library's vocabulary, and with noisy copies of its models' features."""

    def __init__(self, real: IndexerServiceStub) -> None:
        generation = real.GetGeneration(indexer_pb2.GetGenerationRequest()).generation
        artifact = real.GetArtifact(indexer_pb2.GetArtifactRequest(hash=generation.vocabulary))
        self._vocabulary = encoder_pb2.MakeVocabularyResponse(
            preset=generation.preset, artifact=artifact.artifact
        )
        self._entries = real.ListEntries(indexer_pb2.ListEntriesRequest(page_size=10_000)).entries
        request = indexer_pb2.GetFeaturesRequest(contents=[each.content for each in self._entries])
        self._features = real.GetFeatures(request).features

    def make_vocabulary(
        self, recipe: encoder_pb2.VocabularyRecipe
    ) -> encoder_pb2.MakeVocabularyResponse:
        return self._vocabulary

    def encode(self, vocabulary: str, model: library_pb2.Model) -> encoder_pb2.EncodeModelResponse:
        number = int(model.mesh.data)
        entry = self._entries[number % len(self._entries)]
        features = perturb(unpack_features(self._features[entry.content]), number)
        part = encoder_pb2.EncodedPart(features=pack_features(features), facts=entry.facts)
        return encoder_pb2.EncodeModelResponse(parts=[part])


def perturb(features: Features, seed: int) -> Features:
    """Move all the vectors of a channel by one random offset. Words stay as they are."""
    generator = np.random.default_rng(seed)

    def offset(rows: Floats) -> Floats:
        return _NOISE * unit_rows(generator.standard_normal(rows.shape[-1], np.float32))

    def moved(views: ViewVectors | None) -> ViewVectors | None:
        if views is None:
            return None
        shift = offset(views.vectors)
        key_shift = shift if views.keys.shape[1] == len(shift) else offset(views.keys)
        return replace(
            views,
            vectors=unit_rows(views.vectors + shift),
            keys=unit_rows(views.keys + key_shift),
            node=None if views.node is None else unit_rows(views.node + offset(views.node)),
        )

    channels = {name: moved(getattr(features, name)) for name in ("contour", "semantic", "shape")}
    return Features(words=features.words, **channels)


def build(folder: Path, encoder: Encoder, count: int) -> float:
    """Fill a library with models that are referred to, as from a folder. Give adds a second."""

    def add(number: int) -> None:
        name = f"{number // 1_000}/synthetic-{number}.stl"
        model = library_pb2.Model(mesh=library_pb2.File(name=name, data=b"%d" % number))
        source = library_pb2.Source(root=root.name, path=name)
        request = indexer_pb2.AddModelRequest(model=model, source=source)
        adding.add(library, encoder, adding.checked_addition(request, is_local=True))

    root = library_pb2.Root(name="synthetic", location=str(folder.resolve() / "nowhere"))
    with closing(embedded_stores(folder)) as stores, ThreadPoolExecutor(_WRITERS) as pool:
        library = Library(stores)
        generations.create(library, encoder, encoder_pb2.VocabularyRecipe(), default_preset="")
        editing.put_root(library, root, is_local=True)
        started = time.perf_counter()
        list(pool.map(add, range(count)))
        return count / (time.perf_counter() - started)


def time_searches(library: shapeseek.Library, sketches: Sequence[bytes]) -> Iterator[float]:
    for sketch in sketches:
        started = time.perf_counter()
        library.search(sketch=sketch)
        yield 1_000 * (time.perf_counter() - started)


def measure(folder: Path, sketches: Sequence[bytes]) -> str:
    """Give a row of the table."""
    try:
        with shapeseek.open(folder) as library:
            models = library.page(size=1).total
            first = list(time_searches(library, sketches))[_WARM_UP_SKETCHES:]
            again = list(time_searches(library, sketches[_WARM_UP_SKETCHES:]))
    finally:
        local.stop(folder)
    kilobytes = bytes_on_disk(folder / "index") / models / 1_000
    figures = [kilobytes, *np.percentile(first, [50, 95]), np.median(again)]
    return f"| {models:,} | {' | '.join(f'{figure:.1f}' for figure in figures)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("sketches", type=Path)
    parser.add_argument("--models", type=int, default=20_000)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="build here, or go on with what is here")
    options = parser.parse_args()
    paths = [path for path, _ in read_image_labels(options.sketches)]
    chosen = random.Random(0).sample(paths, _WARM_UP_SKETCHES + options.queries)
    sketches = [path.read_bytes() for path in chosen]

    connection = local.attach(options.library)
    with open_channel(connection.address, token=connection.token) as channel:
        encoder = PerturbingEncoder(IndexerServiceStub(channel))
    local.stop(options.library)
    with tempfile.TemporaryDirectory() as scratch:
        synthetic = options.keep or Path(scratch)
        print(f"Adds a second, encoding aside: {build(synthetic, encoder, options.models):.0f}\n")
        print("| Library | Models | Index KB a model | Median ms | p95 ms | Repeated, ms |")
        print("|---|---|---|---|---|---|")
        print(f"| real {measure(options.library, sketches)}")
        print(f"| synthetic {measure(synthetic, sketches)}")


if __name__ == "__main__":
    main()
