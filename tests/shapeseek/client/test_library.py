"""The client's own behaviour, on a real indexer with a fake encoder."""

import subprocess
import sys

import pytest

import shapeseek
from shapeseek import File, Filter
from shapeseek.errors import InvalidInputError, LibraryStateError, NotFoundError, UnavailableError
from shapeseek.limits import MEBIBYTE
from tests.support.folders import served_by_fake_encoder


@pytest.fixture
def stocked(library):
    for name in ("parts/gear.stl", "parts/nut.obj", "vase.stl"):
        library.upload(File(name, name.encode()))
    return library


def names(entries):
    return [entry.name for entry in entries]


def test_importing_is_light_and_offers_every_name():
    script = (
        "import sys, shapeseek; assert 'grpc' not in sys.modules\n"
        "from shapeseek import *; assert 'numpy' not in sys.modules\n"
        "assert shapeseek.__all__ == shapeseek.client.__all__"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_library_keeps_the_preset_it_was_opened_with(indexer, tmp_path):
    with shapeseek.open(tmp_path / "library", preset="classic") as library:
        assert (library.info().preset, library.info().created) == ("classic", True)
    with pytest.raises(LibraryStateError, match="`shapeseek train --preset full` moves it"):
        shapeseek.open(tmp_path / "library", preset="full")
    with pytest.raises(UnavailableError, match="closed"):
        library.info()


def test_pages_and_filters(stocked):
    first = stocked.page(size=2)
    last = stocked.page(size=2, token=first.next_token)

    assert (names(first.entries), first.total) == (["parts/gear.stl", "parts/nut.obj"], 3)
    assert (names(last.entries), last.next_token) == (["vase.stl"], None)
    assert names(stocked.entries(Filter(folder="parts", formats=".STL"))) == ["parts/gear.stl"]


def test_one_string_is_one_name_or_one_tag(stocked):
    assert stocked.tag("vase.stl", add="to print")[0].tags == ("to print",)
    assert names(stocked.entries(Filter(tags="to print"))) == ["vase.stl"]
    assert stocked.remove("vase.stl") == ["vase.stl"]


def test_removing_names_what_it_did_not_find(stocked):
    with pytest.raises(NotFoundError, match="no model is named 'typo'; 1 removed"):
        stocked.remove(["vase.stl", "typo"])


def test_a_large_upload_goes_in_pieces_and_comes_back_whole(library):
    data = b"big~" + b"x" * (5 * MEBIBYTE)
    assert library.upload(File("big.stl", data)).change == "added"
    assert library.original("big.stl") == data


def test_a_backup_restores_elsewhere(stocked, tmp_path):
    stocked.tag("vase.stl", add="kept")
    stocked.backup(tmp_path / "backup")

    with served_by_fake_encoder(tmp_path / "other"), shapeseek.open(tmp_path / "other") as other:
        assert other.restore(tmp_path / "backup") == 3
        assert other.get("vase.stl").tags == ("kept",)
        assert other.check().problems == ()


def test_a_failed_backup_leaves_the_last_one(stocked, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    (folder / "backup").write_text("last night's")
    with pytest.raises(InvalidInputError, match="cannot be written"):
        stocked.backup(folder / "missing" / "backup")
    stocked.close()

    with pytest.raises(UnavailableError):
        stocked.backup(folder / "backup")
    assert [path.read_text() for path in folder.iterdir()] == ["last night's"]


def test_a_rebuild_reports_its_progress(stocked):
    steps = []
    stocked.rebuild(preset="paper-views", progress=steps.append)
    assert stocked.info().preset == "paper-views"
    assert (steps[-1].done, steps[-1].total) == (3, 3)
