import pytest

from shapeseek.errors import NotFoundError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.library_pb2 import Progress


def report(indexer, *failed, **progress):
    failures = [pb.Failure(name=name, reason="empty") for name in failed]
    request = pb.ReportIndexingRequest(progress=Progress(**progress), failures=failures)
    indexer.stub.ReportIndexing(request)


def test_a_delete_takes_an_object_or_a_whole_file(embedded):
    embedded.add("one.3mf", "a=1|b=2")
    embedded.add("two.3mf", "a=1|b=2")

    response = embedded.delete("one.3mf#a", "two.3mf", "two.3mf#b", "three.stl")

    assert response.deleted == ["one.3mf#a", "two.3mf#a", "two.3mf#b"]
    assert response.missing == ["three.stl"]
    assert embedded.names() == ["one.3mf#b"]


def test_adding_a_file_again_brings_back_a_deleted_object(embedded):
    embedded.add("one.3mf", "a=1|b=2")
    embedded.delete("one.3mf#a")

    assert embedded.add("one.3mf", "a=1|b=2").change == pb.CHANGE_REPLACED
    assert embedded.names() == ["one.3mf#a", "one.3mf#b"]


def test_tags_change_together_or_not_at_all(embedded):
    embedded.add("plate.3mf", "a=1|b=2", tags=["old"])
    changes = [pb.TagChange(name=name, add=["lost"]) for name in ("plate.3mf", "unknown.stl")]

    with pytest.raises(NotFoundError, match="unknown"):
        embedded.stub.UpdateTags(pb.UpdateTagsRequest(changes=changes))
    changed = embedded.tag("plate.3mf", add=["new"], remove=["old"])

    assert changed == embedded.entries()
    assert [entry.tags for entry in changed] == [["new"], ["new"]]


def test_a_failure_is_kept_until_its_file_is_indexed_or_removed(embedded):
    report(embedded, "mended.stl", "removed.stl", "still.stl")

    embedded.add("mended.stl", "chair")

    assert embedded.delete("removed.stl").deleted == ["removed.stl"]
    assert list(embedded.info().failures) == [pb.Failure(name="still.stl", reason="empty")]


def test_a_run_shows_until_it_ends_or_falls_silent(embedded):
    report(embedded, done=1, total=3)
    assert embedded.info().indexing == Progress(done=1, total=3)

    embedded.seconds_ahead += 61
    assert not embedded.info().HasField("indexing")

    report(embedded, done=3, total=3)
    assert not embedded.info().HasField("indexing")
