"""Names across several roots, and roots that move."""

import shutil

import pytest

from shapeseek.errors import InvalidInputError
from tests.support.folders import outcomes, write_files


@pytest.fixture(params=["library", "remote"])
def client(request):
    return request.getfixturevalue(request.param)


def originals(library):
    return {entry.name: library.original(entry.name).decode() for entry in library.entries()}


def test_a_clashing_name_gets_its_root_in_front(client, tmp_path):
    folders = [tmp_path / "home/models", tmp_path / "old", tmp_path / "work/models"]
    for number, folder in enumerate(folders):
        client.add(write_files(folder, {"chair.stl": f"chair {number}"}))
    client.add(write_files(folders[1], {"desk.stl": "desk"}))

    assert originals(client) == {
        "chair.stl": "chair 0",
        "old/chair.stl": "chair 1",
        "models-2/chair.stl": "chair 2",
        "desk.stl": "desk",
    }
    assert list(outcomes(client.add(folders, prune=True))) == ["unchanged"]


def test_what_lies_inside_a_root_keeps_its_name(client, models):
    client.add(write_files(models, {"sub/a.stl": "a"}))
    assert outcomes(client.add([models / "sub", models / "sub/a.stl"])) == {
        "unchanged": ["sub/a.stl"]
    }


def test_a_single_file_does_not_make_its_folder_the_root_of_others(client, tmp_path):
    write_files(tmp_path, {"a.stl": "a", "models/b.stl": "b"})
    assert client.add(tmp_path / "a.stl").added == ("a.stl",)
    assert client.add(tmp_path / "models").added == ("b.stl",)


def test_an_outer_folder_takes_over_the_entries_of_an_inner_root(client, indexer, models):
    write_files(models, {"sub/a.stl": "a", "b.stl": "b"})
    client.add(models / "sub", tags=["kept"])

    assert outcomes(client.add(models)) == {"added": ["b.stl"], "moved": ["sub/a.stl"]}
    assert client.get("sub/a.stl").tags == ("kept",)
    assert outcomes(client.add(models / "sub")) == {"unchanged": ["sub/a.stl"]}
    assert indexer.encoder.encoded == ["a", "b"]


def test_a_root_that_moved_is_recognised(client, models, tmp_path):
    client.add(write_files(models, {"a.stl": "a", "sub/b.stl": "b"}))
    moved = models.rename(tmp_path / "renamed")

    assert outcomes(client.add(moved)) == {"unchanged": ["a.stl", "sub/b.stl"]}
    assert originals(client) == {"a.stl": "a", "sub/b.stl": "b"}
    assert list(client.info().roots) == ["models"]


def test_a_root_can_be_moved_by_name_while_its_old_place_exists(library, models, tmp_path):
    library.add(write_files(models, {"a.stl": "a"}))
    copy = shutil.copytree(models, tmp_path / "copy")

    assert outcomes(library.add(copy, root="models")) == {"unchanged": ["a.stl"]}
    assert library.get("a.stl").path == str(copy / "a.stl")


def test_another_folder_takes_nothing_from_an_unplugged_root(library, models, tmp_path):
    library.add(write_files(models, {"part.stl": "1", "shared.stl": "2"}), tags=["first"])
    models.rename(tmp_path / "unplugged")

    other = write_files(tmp_path / "other/models", {"part.stl": "3", "copy.stl": "2"})

    assert outcomes(library.add(other)) == {"added": ["copy.stl", "models-2/part.stl"]}
    assert library.get("shared.stl").tags == ("first",)


def test_a_file_moved_to_another_root_keeps_its_entry(library, models, tmp_path):
    other = write_files(tmp_path / "other", {"c.stl": "c"})
    library.add([write_files(models, {"a.stl": "a", "b.stl": "b"}), other], tags=["kept"])
    (models / "a.stl").rename(other / "a.stl")

    assert outcomes(library.add(other)) == {"moved": ["a.stl"], "unchanged": ["c.stl"]}
    entry = library.get("a.stl")
    assert (entry.path, entry.tags, library.info().models) == (str(other / "a.stl"), ("kept",), 3)


def test_a_remote_client_uploads_and_cannot_take_a_servers_root(library, remote, models, tmp_path):
    library.add(write_files(models, {"a.stl": "a"}))
    mine = write_files(tmp_path / "mine", {"b.stl": "b"})
    remote.add(mine)

    with pytest.raises(InvalidInputError, match="a folder on the server"):
        remote.add(mine, root="models")
    shutil.rmtree(mine)
    assert (remote.get("b.stl").path, remote.original("b.stl")) == (None, b"b")
