import pytest

from shapeseek.errors import InvalidInputError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.library_pb2 import File, Model, Photo


@pytest.fixture
def library(embedded):
    """The fake encoder gives a triangle for each letter, and a size of half as much."""
    embedded.add("a/b/bolt.stl", "bolt", tags=["steel", "small"])
    embedded.add("a/gearbox.obj", "a gearbox.", tags=["steel"])
    embedded.add("ab/lamp.STL", "a lamp")
    model = Model(photos=[Photo(image=File(name="1.png", data=b"cow"))])
    embedded.stub.AddModel(pb.AddModelRequest(name="cow", model=model))
    return embedded


def test_filters(library):
    bolt, gearbox, lamp, cow = library.names()

    assert library.names(folder="a") == library.names(folder="a/") == [bolt, gearbox]
    assert library.names(tags=["steel", "small"]) == [bolt]
    assert library.names(formats=[".STL", "views"]) == [bolt, lamp, cow]
    assert library.names(min_triangles=4, max_triangles=6) == [bolt, lamp]
    assert library.names(max_triangles=0) == [cow]
    assert library.names(max_size=3) == [bolt, lamp]
    assert library.names(folder="a", min_size=3) == [gearbox]
    assert library.resolve([each.content for each in library.entries()], folder="ab") == [lamp]
    for bounds in ({"min_size": 2, "max_size": 1}, {"min_size": float("nan")}):
        with pytest.raises(InvalidInputError, match="size"):
            library.names(**bounds)


def test_paging_neither_repeats_nor_skips_while_the_library_changes(library):
    first = library.stub.ListEntries(pb.ListEntriesRequest(page_size=2))
    library.delete("a/gearbox.obj")
    library.add("0.stl", "early")

    request = pb.ListEntriesRequest(page_size=2, page_token=first.next_page_token)
    second = library.stub.ListEntries(request)

    assert [each.name for each in first.entries] == ["a/b/bolt.stl", "a/gearbox.obj"]
    assert [each.name for each in second.entries] == ["ab/lamp.STL", "cow"]
    assert (first.total, second.next_page_token) == (4, "")


def test_the_library_at_a_glance(library):
    library.add("copy.stl", "bolt")
    library.add("gone.ply", "gone", tags=["gone"])
    library.delete("gone.ply")
    library.sweep()
    files = library.stores.files

    info = library.info()

    assert (info.entries, info.contents, info.format_version) == (5, 4, 1)
    assert dict(info.tags) == {"steel": 2, "small": 1}
    assert dict(info.formats) == {"stl": 3, "obj": 1, "views": 1}
    assert info.file_bytes == sum(len(files.read(path)) for path in files.paths())
    assert 0 < info.index_bytes < 5_000_000  # Edge's sparse files claim over 100 MB


def test_a_new_library_has_no_generation(indexer):
    info = indexer.info()

    assert (info.HasField("generation"), info.default_preset, info.entries) == (False, "classic", 0)
    assert indexer.names() == []
