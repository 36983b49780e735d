import hashlib

import pytest

from shapeseek.errors import ConflictError, LibraryStateError, NotFoundError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.encoder_pb2 import VocabularyRecipe
from tests.support.fake_encoder import mesh


def create(indexer, **recipe):
    request = pb.CreateLibraryRequest(chunk=VocabularyRecipe(**recipe).SerializeToString())
    return indexer.stub.CreateLibrary(iter([request])).generation


def test_a_library_keeps_the_vocabulary_it_was_created_with(embedded):
    generation = create(embedded, preset="paper-sketch", samples=[mesh("a")])

    artifact = embedded.artifact(generation.vocabulary)
    assert artifact == b"paper-sketch fitted on 1 with seed 0"
    assert generation.vocabulary == hashlib.sha256(artifact).hexdigest()
    assert create(embedded) == create(embedded, preset="paper-sketch") == generation
    with pytest.raises(LibraryStateError, match="paper-sketch, not full"):
        create(embedded, preset="full")


def test_classes_are_swapped_and_the_old_ones_erased(indexer):
    create(indexer)
    old = indexer.set_classes(b"old")
    new = indexer.set_classes(b"new")

    assert indexer.set_classes(b"new") == indexer.generation() == new
    assert indexer.artifact(old.classes) == b"old"
    indexer.sweep()
    assert indexer.artifact(new.classes) == b"new"
    with pytest.raises(NotFoundError):
        indexer.artifact(old.classes)
    assert indexer.set_classes(b"").classes == ""


def test_classes_of_another_vocabulary_are_refused(embedded):
    create(embedded)

    with pytest.raises(ConflictError):
        embedded.stub.SetClasses(pb.SetClassesRequest(vocabulary="0" * 64, artifact=b"classes"))
