import uuid

import pytest

from shapeseek.errors import UnavailableError
from shapeseek_indexer.stores.files import FolderFiles, RemoteFiles


@pytest.fixture(params=["folder", "object store"])
def files(request, tmp_path):
    if request.param == "folder":
        return FolderFiles(tmp_path / "files")
    return RemoteFiles(f"memory://bucket/{uuid.uuid4().hex}")


def test_files_are_written_listed_and_deleted(files):
    assert files.paths() == set()
    files.write("a/b/one", b"1")
    files.write("a/two", b"")

    assert (files.read("a/b/one"), files.read("a/two"), files.read("three")) == (b"1", b"", None)
    files.delete("a/two")
    files.delete("a/two")
    assert files.paths() == {"a/b/one"}


def test_a_folder_that_cannot_be_written_is_unavailable(tmp_path):
    (tmp_path / "files").write_text("not a folder")

    with pytest.raises(UnavailableError, match="files"):
        FolderFiles(tmp_path / "files").write("a/one", b"1")
