import unicodedata
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from shapeseek.digests import digest_of
from shapeseek.errors import InvalidInputError, NotFoundError
from shapeseek.rpc.chunks import split
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.library_pb2 import Source
from tests.support.fake_encoder import mesh


def test_an_added_model_can_be_read_back_whole(indexer):
    response = indexer.add("seats/chair.stl", "chair", tags=["oak", " new "])

    entry = indexer.entry("seats/chair.stl")
    assert (response.change, list(response.entries)) == (pb.CHANGE_ADDED, [entry])
    assert (entry.tags, entry.facts.triangles, entry.path) == (["new", "oak"], 5, "")
    assert entry.digest == digest_of(mesh("chair"))
    assert indexer.features(entry.name) == indexer.expected_features("chair")
    assert indexer.read(entry.name) == b"chair"
    assert indexer.read(entry.name, pb.FILE_KIND_THUMBNAIL) == b"thumbnail of chair"
    assert indexer.read(entry.name, pb.FILE_KIND_PREVIEW) == b"preview of chair"
    assert indexer.nearest("chair") == [entry.name]
    assert indexer.generation().preset == "classic"


def test_adding_an_unchanged_file_writes_nothing(indexer):
    indexer.add("chair.stl", "chair")
    revision = indexer.stores.catalogue.changes("").revision

    assert indexer.add("chair.stl", "chair").change == pb.CHANGE_UNCHANGED
    assert indexer.stores.catalogue.changes("").revision == revision
    assert indexer.encoder.encoded == ["chair"]


def test_a_touched_file_is_unchanged_but_its_source_is_updated(embedded):
    embedded.add("chair.stl", "chair", source=Source(modified_ns=1))

    response = embedded.add("chair.stl", "chair", source=Source(modified_ns=2))

    assert response.change == pb.CHANGE_UNCHANGED
    assert embedded.entry("chair.stl").source.modified_ns == 2


def test_an_edited_file_keeps_its_id_and_tags(embedded):
    (old,) = embedded.add("a.stl", "chair", tags=["oak"]).entries

    response = embedded.add("a.stl", "table", tags=["new"])

    (new,) = response.entries
    assert (response.change, new.id, new.tags) == (pb.CHANGE_REPLACED, old.id, ["new", "oak"])
    assert embedded.resolve([old.content, new.content]) == ["a.stl"]
    assert embedded.features("a.stl") == embedded.expected_features("table")


def test_identical_files_are_two_entries_and_one_encoding(embedded):
    (first,) = embedded.add("a.stl", "chair").entries
    request = pb.AddModelRequest(name="b.stl", digest=first.digest)

    (second,) = embedded.stub.AddModel(request).entries

    assert (second.content, embedded.encoder.encoded) == (first.content, ["chair"])
    assert second.id != first.id
    assert embedded.nearest("chair") == ["a.stl", "b.stl"]


def test_identical_files_added_at_once_end_as_one_encoding(indexer):
    both_encoding = Barrier(2, timeout=30)
    indexer.encoder.on_encode = lambda text: both_encoding.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(indexer.add, ["a.stl", "b.stl"], ["chair", "chair"]))
    indexer.sweep()

    assert indexer.stores.features.contents(*indexer.stores.features.spaces()) == {
        entry.content for entry in indexer.entries()
    }
    assert (indexer.info().entries, indexer.info().contents) == (2, 1)


def test_an_unknown_digest_is_not_found(embedded):
    with pytest.raises(NotFoundError, match="digest"):
        embedded.stub.AddModel(pb.AddModelRequest(name="a.stl", digest="0" * 64))


def test_a_move_passes_on_the_id_and_can_be_repeated(embedded):
    (old,) = embedded.add("old.stl", "chair", tags=["oak"]).entries
    embedded.add("new.stl", "table", tags=["pine"])
    request = pb.AddModelRequest(name="new.stl", digest=old.digest, moved_from="old.stl")

    changes = [embedded.stub.AddModel(request).change for _ in range(2)]

    (entry,) = embedded.entries()
    assert changes == [pb.CHANGE_MOVED, pb.CHANGE_UNCHANGED]
    assert (entry.name, entry.id, entry.content) == ("new.stl", old.id, old.content)
    assert entry.tags == ["oak", "pine"]


def test_each_object_of_a_file_is_an_entry(embedded):
    embedded.add("plate.3mf", "lid=a|box=b", tags=["kit"])
    box = embedded.tag("plate.3mf#box", add=["red"])[0]

    embedded.add("plate.3mf", "box=c|pin=d")

    assert [(entry.name, entry.part, entry.tags) for entry in embedded.entries()] == [
        ("plate.3mf#box", "box", ["kit", "red"]),
        ("plate.3mf#pin", "pin", ["kit"]),
    ]
    assert embedded.entry("plate.3mf#box").id == box.id
    assert embedded.read("plate.3mf#pin") == b"box=c|pin=d"
    with pytest.raises(NotFoundError, match=r"several objects.*plate\.3mf#box"):
        embedded.entry("plate.3mf")


def test_a_file_cannot_take_the_name_of_another_files_object(embedded):
    embedded.add("plate.3mf", "lid.stl=a|box=b")

    with pytest.raises(InvalidInputError, match="another file"):
        embedded.add("plate.3mf#lid.stl", "c")

    assert embedded.read("plate.3mf#lid.stl", pb.FILE_KIND_THUMBNAIL) == b"thumbnail of a"


def test_two_objects_cannot_share_a_name(embedded):
    with pytest.raises(InvalidInputError, match="name of its own"):
        embedded.add("plate.3mf", "\u00e9=a|e\u0301=b")


def test_a_broken_edit_leaves_the_old_model(embedded):
    embedded.add("a.stl", "chair")

    with pytest.raises(InvalidInputError, match="no triangles"):
        embedded.add("a.stl", "broken")

    assert embedded.read("a.stl") == b"chair"


def test_names_are_stored_composed_and_found_either_way(embedded):
    decomposed = unicodedata.normalize("NFD", "café/é.stl")

    embedded.add(f"./{decomposed}", "chair")

    assert embedded.names(folder=decomposed.split("/")[0]) == ["café/é.stl"]
    assert embedded.entry(decomposed).name == "café/é.stl"


def test_a_large_model_is_added_in_pieces(embedded):
    text = "chair~" + "x" * 3_000_000
    data = pb.AddModelRequest(model=mesh(text, "big.stl")).SerializeToString()

    embedded.stub.AddModelChunks(pb.AddModelChunksRequest(chunk=each) for each in split(data))

    assert embedded.read("big.stl") == text.encode()
    with pytest.raises(InvalidInputError, match="AddModelRequest"):
        embedded.stub.AddModelChunks(iter([pb.AddModelChunksRequest(chunk=data[:100])]))


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "../a.stl", "model": mesh("chair")},
        {"name": "a.stl", "model": mesh("chair"), "source": Source(path="../a.stl")},
        {"name": "a.stl", "model": mesh("chair"), "tags": [" "]},
        {"name": "a.stl"},
    ],
)
def test_a_bad_add_is_refused_before_anything_is_written(embedded, fields):
    with pytest.raises(InvalidInputError):
        embedded.stub.AddModel(pb.AddModelRequest(**fields))

    assert embedded.stores.catalogue.changes("").records == {}
