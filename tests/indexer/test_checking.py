import numpy as np
import pytest

from shapeseek.errors import LibraryStateError
from shapeseek_indexer.deposits import thumbnail_path
from shapeseek_indexer.identifiers import new_id


def paths_in(indexer, folder):
    return [path for path in indexer.stores.files.paths() if path.startswith(folder)]


def test_whatever_an_encoding_has_lost_is_named_and_repaired(indexer):
    names = ["features", "files", "postings", "vectors"]
    contents = {name: indexer.add(f"{name}.stl", name).entries[0].content for name in names}
    stores, (space,) = indexer.stores, indexer.stores.features.spaces()
    stores.features.delete(space, [contents["features"]])
    stores.files.delete(thumbnail_path(contents["files"]))
    stores.postings.append(space, {999: bytes.fromhex(contents["postings"][:8])[::-1] + b"\1"})
    stores.vectors.delete(space, [contents["vectors"]])
    indexer.encoder.encoded.clear()
    expected = [f"{name}.stl: missing {name}" for name in names]

    assert sorted(indexer.check().problems) == expected
    response = indexer.check(repair=True)

    assert (sorted(response.repaired), response.problems) == (expected, [])
    assert sorted(indexer.encoder.encoded) == ["features", "files"]
    assert not indexer.check().problems
    for name in names:
        indexer.assert_whole(f"{name}.stl", name)


def test_strays_are_removed_and_other_peoples_files_are_left(indexer):
    indexer.add("a.stl", "chair")
    stores, (space,), stray = indexer.stores, indexer.stores.features.spaces(), new_id(99)
    stores.vectors.put(space, {stray: {"semantic": np.ones((1, 4))}})
    stores.postings.append(stray, {1: b"12345"})
    stores.files.write(thumbnail_path(stray), b"stray")
    stores.files.write("pictures/holiday.jpg", b"mine")

    assert indexer.check(repair=True).repaired == [
        f"stray space {stray}",
        f"stray content {stray}",
        f"stray file {thumbnail_path(stray)}",
    ]
    assert not indexer.check().problems
    assert stores.files.read("pictures/holiday.jpg") == b"mine"


def test_a_lost_upload_is_reported_until_it_is_added_again(embedded):
    embedded.add("a.stl", "chair")
    embedded.stores.files.delete(*paths_in(embedded, "originals"))

    (problem,) = embedded.check(repair=True).problems

    assert "a.stl" in problem and "add the model again" in problem
    assert len(embedded.check().problems) == 1
    embedded.add("a.stl", "chair")
    assert (embedded.read("a.stl"), embedded.check().problems) == (b"chair", [])


def test_a_shipped_vocabulary_is_fetched_again_and_lost_classes_are_forgotten(embedded):
    embedded.add("a.stl", "chair")
    embedded.set_classes(b"classes")
    for path in paths_in(embedded, "artifacts"):
        embedded.stores.files.write(path, b"cut sho")

    response = embedded.check(repair=True)

    assert response.repaired == ["the vocabulary: missing files"]
    assert "train again" in response.problems[0]
    assert embedded.artifact(embedded.generation().vocabulary).startswith(b"classic")
    assert embedded.generation().classes == ""


def test_nothing_is_deleted_on_the_word_of_an_empty_catalogue(embedded):
    embedded.stores.files.write(path := f"originals/00/{new_id(1)}.model", b"the only copy")

    with pytest.raises(LibraryStateError, match="catalogue is empty"):
        embedded.check(repair=True)

    assert embedded.stores.files.paths() == {path}
