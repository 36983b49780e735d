import pytest

from shapeseek.errors import ForbiddenError, InvalidInputError, NotFoundError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.library_pb2 import File, Model, Photo, Root, Source
from tests.support.fake_encoder import mesh

SOURCE = Source(root="models", path="chair.stl")


def put_root(stub, location=""):
    stub.PutRoot(pb.PutRootRequest(root=Root(name="models", location=str(location))))


def copies(indexer):
    return [path for path in indexer.stores.files.paths() if path.startswith("originals/")]


@pytest.fixture
def folder(embedded, tmp_path):
    """A root whose one file is indexed."""
    (folder := tmp_path / "models").mkdir()
    (folder / "chair.stl").write_text("chair")
    put_root(embedded.stub, folder)
    embedded.add("chair.stl", "chair", source=SOURCE)
    return folder


def test_a_local_original_is_referred_to_and_never_copied_or_deleted(embedded, folder):
    assert embedded.entry("chair.stl").path == str(folder / "chair.stl")
    assert (embedded.read("chair.stl"), copies(embedded)) == (b"chair", [])

    embedded.delete("chair.stl")
    embedded.sweep()

    assert (folder / "chair.stl").read_text() == "chair"


def test_a_root_can_be_moved(embedded, folder):
    moved = folder.rename(folder.with_name("moved"))
    with pytest.raises(NotFoundError, match=r"original of 'chair\.stl'"):
        embedded.read("chair.stl")

    put_root(embedded.stub, moved)

    assert embedded.entry("chair.stl").path == str(moved / "chair.stl")
    assert (embedded.read("chair.stl"), embedded.encoder.encoded) == (b"chair", ["chair"])


def test_a_file_is_given_out_only_as_it_was_indexed(embedded, folder):
    (folder / "chair.stl").write_text("something else")

    with pytest.raises(NotFoundError, match="changed since it was indexed"):
        embedded.read("chair.stl")


def test_only_a_local_client_sets_a_location(embedded, folder):
    with pytest.raises(ForbiddenError):
        put_root(embedded.remote, folder.parent)
    with pytest.raises(InvalidInputError, match="absolute"):
        put_root(embedded.stub, "relative")
    put_root(embedded.remote)

    assert [root.location for root in embedded.info().roots] == [str(folder)]


def test_a_remote_add_cannot_point_into_a_local_folder(embedded, folder):
    (folder / "private.stl").write_text("private")
    source = Source(root="models", path="private.stl")
    request = pb.AddModelRequest(name="a.stl", model=mesh("upload"), source=source)

    (entry,) = embedded.remote.AddModel(request).entries

    assert (entry.path, entry.source, embedded.read("a.stl")) == ("", Source(), b"upload")


def test_a_remote_add_stays_a_copy_when_its_root_gets_a_location(embedded, tmp_path):
    (tmp_path / "chair.stl").write_text("private")
    put_root(embedded.remote)
    embedded.remote.AddModel(pb.AddModelRequest(model=mesh("upload", "a.stl"), source=SOURCE))

    put_root(embedded.stub, tmp_path)

    assert (embedded.entry("a.stl").source, embedded.read("a.stl")) == (SOURCE, b"upload")


def test_a_digest_is_not_enough_where_a_copy_is_needed(embedded, folder):
    request = pb.AddModelRequest(name="a.stl", digest=embedded.entry("chair.stl").digest)

    with pytest.raises(NotFoundError):
        embedded.remote.AddModel(request)


def test_a_view_set_has_photos_and_no_preview(embedded):
    model = Model(photos=[Photo(image=File(name=f"{n}.png", data=b"%d" % n)) for n in range(2)])
    embedded.stub.AddModel(pb.AddModelRequest(name="cow", model=model))

    assert embedded.read("cow", photo=1) == b"1"
    with pytest.raises(NotFoundError, match="only 2 photos"):
        embedded.read("cow", photo=2)
    with pytest.raises(NotFoundError, match="preview"):
        embedded.read("cow", pb.FILE_KIND_PREVIEW)
