"""The three real services over gRPC, on each kind of store."""

from contextlib import ExitStack, closing, contextmanager

import numpy as np
import pytest
from PIL import Image

import shapeseek
from shapeseek.artifacts import Artifacts, current_generation
from shapeseek.errors import LibraryStateError
from shapeseek.rpc.channels import open_channel
from shapeseek.rpc.server import Server
from shapeseek.v1 import encoder_pb2_grpc, indexer_pb2, indexer_pb2_grpc
from shapeseek.vocabulary import Vocabulary
from shapeseek.wire import unpack_words
from shapeseek_app.demo import generate, sketch, write_models
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.shading import shade
from shapeseek_encoder.service import EncoderService
from shapeseek_encoder.subjects import Mesh
from shapeseek_indexer.service import IndexerService
from shapeseek_indexer.stores import embedded_stores
from shapeseek_ranker.service import RankerService
from tests.support.equation_six import reference_votes
from tests.support.redis_server import RedisServer
from tests.support.stores import Servers


@contextmanager
def served(stores):
    with ExitStack() as stack:
        server = stack.enter_context(Server())
        channel = stack.enter_context(open_channel(server.address, internal=True))
        encoder = encoder_pb2_grpc.EncoderServiceStub(channel)
        indexer = indexer_pb2_grpc.IndexerServiceStub(channel)
        services = [
            EncoderService(indexer),
            IndexerService(stores, encoder, default_preset="classic"),
            RankerService(encoder, indexer),
        ]
        server.start([stack.enter_context(closing(service)) for service in services])
        yield stack.enter_context(shapeseek.connect(server.address)), indexer


@pytest.fixture(params=["embedded", "servers"])
def stores(request, tmp_path):
    if request.param == "embedded":
        yield embedded_stores(tmp_path / "library")
        return
    with RedisServer(tmp_path) as redis, closing(Servers(redis.url, tmp_path / "files")) as servers:
        yield servers.stores()


def photograph(folder, kind, seed):
    ((_, _, shape),) = generate(1, seed, [kind])
    cameras = np.array([camera(azimuth, 20) for azimuth in (20, 50, 80)])
    folder.mkdir(parents=True, exist_ok=True)
    for number, view in enumerate(
        shade(prepare(Mesh(shape.vertices, shape.faces)), cameras, size=96)
    ):
        Image.fromarray(view).save(folder / f"{number}.png")


def stored_words(indexer):
    names = {
        entry.content: entry.name
        for entry in indexer.ListEntries(indexer_pb2.ListEntriesRequest()).entries
    }
    stored = indexer.GetFeatures(indexer_pb2.GetFeaturesRequest(contents=names)).features
    return {name: unpack_words(stored[content].words) for content, name in names.items()}


def test_votes_follow_equation_six_after_deletes_and_replacements(stores, tmp_path):
    objects = tmp_path / "objects"
    for seed, name in enumerate(["chair-a", "chair-b", "mug-a", "mug-b", "lamp-a"]):
        photograph(objects / name, name[:-2], seed)
    with served(stores) as (library, indexer):
        library.add(objects, view_sets=True)
        photograph(objects / "mug-b", "gear", 9)
        library.add(objects, view_sets=True)
        library.remove(["lamp-a"])

        words = stored_words(indexer)
        assert list(words) == ["chair-a", "chair-b", "mug-a", "mug-b"]
        vocabularies = Artifacts(indexer, Vocabulary.from_artifact)
        arrays = vocabularies[current_generation(indexer).vocabulary].arrays["words"]
        for merging in ("bayes", "sum", "first", "second"):
            votes = np.array(
                reference_votes(words["chair-a"], list(words.values()), arrays, merging=merging)
            )
            expected = dict(zip(words, (votes - votes.mean()) / votes.std(), strict=True))
            del expected["chair-a"]
            hits = library.search(like="chair-a", merging=merging, reranking="none")
            assert {hit.name: hit.score for hit in hits} == pytest.approx(expected, abs=1e-3)

        # Meshes join the view sets, and the default search adds EMR.
        write_models(tmp_path / "meshes", count=3)
        library.add(tmp_path / "meshes")
        hits = library.search(photo=objects / "chair-a" / "1.png")
        assert (hits[0].name, set(hits[0].evidence), len(hits)) == (
            "chair-a",
            {"words", "graph"},
            7,
        )
        assert hits[0].score == pytest.approx(sum(hits[0].evidence.values()))
        assert library.search(sketch=sketch("chair"))[0].name == "objects/chair-01.stl"


def test_a_library_moves_to_full_and_then_answers_text_streams_and_learns(empty_library, tmp_path):
    chair, table, mug = (f"objects/{kind}-01.stl" for kind in ("chair", "table", "mug"))
    write_models(tmp_path / "models", count=3)
    empty_library.add(tmp_path / "models")
    with pytest.raises(LibraryStateError, match="move the library to full"):
        empty_library.search(text="a cup")

    empty_library.rebuild(preset="full")
    assert empty_library.search(text="something to drink coffee from")[0].name == mug
    assert "name" in empty_library.search(text="table")[0].evidence

    first, final = empty_library.stream_search(shapeseek.Query(sketch=sketch("chair")))
    assert (first.final, set(first[0].evidence)) == (False, {"contour", "graph"})
    assert (final.final, final[0].name) == (True, chair)
    assert final == empty_library.search(sketch=sketch("chair"))
    assert empty_library.search(sketch=sketch("chair"), bad=[chair])[-1].name == chair

    examples = [(sketch("gear", seed), "mine") for seed in range(3)]
    empty_library.train(models=[(table, "mine"), (chair, "other")], sketches=examples)
    hit = empty_library.search(sketch=sketch("gear", 7))[0]
    assert (hit.name, hit.evidence["class"] > 0) == (table, True)
