import pytest

from shapeseek.errors import InvalidInputError, LibraryStateError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.library_pb2 import Root, Source


def test_a_rebuild_changes_every_content_and_nothing_else(indexer):
    indexer.add("a.stl", "chair", tags=["oak"])
    indexer.add("copy.stl", "chair")
    indexer.add("plate.3mf", "lid=1|box=2")
    indexer.set_classes(b"classes")
    before = indexer.entries()

    steps = indexer.rebuild(preset="paper-sketch", seed=7)
    indexer.sweep()

    after, generation = indexer.entries(), indexer.generation()
    assert (steps[-1].generation, steps[-1].progress.done) == (generation, 2)
    assert (generation.preset, generation.classes) == ("paper-sketch", "")
    assert indexer.artifact(generation.vocabulary) == b"paper-sketch fitted on 2 with seed 7"
    assert [(e.id, e.name, e.tags) for e in after] == [(e.id, e.name, e.tags) for e in before]
    assert not {each.content for each in after} & {each.content for each in before}
    assert indexer.features("a.stl") == indexer.expected_features("chair")
    assert indexer.nearest("chair") == ["a.stl", "copy.stl"]
    for store in (indexer.stores.vectors, indexer.stores.features, indexer.stores.postings):
        assert len(store.spaces()) == 1
    assert not indexer.check().problems


def test_a_shipped_vocabulary_is_fitted_only_when_asked(embedded):
    embedded.add("a.stl", "chair")

    shipped = embedded.rebuild(preset="full")[-1].generation
    assert embedded.artifact(shipped.vocabulary) == b"full fitted on 0 with seed 0"
    refitted = embedded.rebuild(refit=True)[-1].generation
    assert embedded.artifact(refitted.vocabulary) == b"full fitted on 1 with seed 0"
    with pytest.raises(InvalidInputError, match="no preset"):
        embedded.rebuild(preset="unknown")


def test_searches_go_on_and_writes_are_caught_up_with(embedded):
    embedded.add("a.stl", "chair")
    embedded.add("gone.stl", "gone")
    old = embedded.generation()

    def meanwhile(text):
        if text == "chair":
            assert (embedded.generation(), embedded.nearest("chair")) == (old, ["a.stl"])
            embedded.add("late.stl", "late")
            embedded.delete("gone.stl")

    embedded.encoder.on_encode = meanwhile
    embedded.rebuild(preset="full")

    assert embedded.names() == ["a.stl", "late.stl"]
    assert embedded.features("late.stl") == embedded.expected_features("late")


def test_an_add_that_a_rebuild_overtakes_is_encoded_again(embedded):
    def overtake(text):
        embedded.encoder.on_encode = lambda text: None
        embedded.rebuild(preset="full")

    embedded.encoder.on_encode = overtake
    embedded.add("a.stl", "chair")

    assert embedded.generation().preset == "full"
    assert embedded.features("a.stl") == embedded.expected_features("chair")


@pytest.mark.parametrize("fate", ["cannot be read", "has changed"])
def test_a_lost_original_stops_a_rebuild_which_can_be_resumed(embedded, tmp_path, fate):
    original = tmp_path / "lost.stl"
    embedded.stub.PutRoot(pb.PutRootRequest(root=Root(name="models", location=str(tmp_path))))
    embedded.add("lost.stl", "lost", source=Source(root="models", path="lost.stl"))
    embedded.add("upload.stl", "upload")
    if fate == "has changed":
        original.write_text("edited")
    before = embedded.generation(), embedded.entries()

    with pytest.raises(LibraryStateError, match=f"'lost.stl' {fate}"):
        embedded.rebuild(preset="full")

    assert (embedded.generation(), embedded.entries()) == before
    original.write_text("lost")
    embedded.encoder.encoded.clear()
    assert embedded.rebuild(preset="full")[-1].generation.preset == "full"
    assert embedded.encoder.encoded == ["lost"]
