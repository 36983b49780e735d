"""Every later release must open what the first stored format wrote.

The files in `version_1` are never to be made again. They are one `classic` library of generated
models, as a folder and as a backup. Its vocabulary was fitted with few dimensions, to keep it
small, and the folder lacks `index/edge`, which is a cache.
"""

import shutil
from pathlib import Path

import pytest

import shapeseek
from shapeseek import local
from tests.support.model_files import bracket, export

STORED = Path(__file__).with_name("version_1")
TABLES = {"table.stl", "table-copy.stl"}


@pytest.fixture(scope="module", params=["folder", "backup"])
def library(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("version-1")
    if request.param == "folder":
        shutil.unpack_archive(STORED / "library.zip", folder)
    try:
        with shapeseek.open(folder) as library:
            if request.param == "backup":
                library.restore(STORED / "backup.zip")
            yield library
    finally:
        local.stop(folder)


def test_all_that_was_stored_is_there(library):
    info = library.info()

    assert (info.preset, info.models, info.encodings, info.trained) == ("classic", 6, 5, True)
    assert {entry.name: entry.tags for entry in library.entries()} == {
        "box.stl": (),
        "nut.stl": (),
        "seats/chair.stl": (),
        "seats/sofa.stl": (),
        "table-copy.stl": (),
        "table.stl": ("oak",),
    }
    assert Path(library.get("seats/sofa.stl").path).parts[-3:] == ("models", "seats", "sofa.stl")
    assert library.get("table.stl").triangles == 60
    assert library.thumbnail("nut.stl")[8:12] == b"WEBP"
    assert library.preview("nut.stl")[:4] == b"glTF"
    assert not library.check().problems


def test_new_queries_find_the_stored_features(library):
    mesh = shapeseek.File("table.stl", library.original("table.stl"))

    for query in ({"sketch": STORED / "table.png"}, {"mesh": mesh}):
        hits = library.search(**query, top=2)
        assert {hit.name for hit in hits} == TABLES
        assert hits[0].evidence["class"] > 0
    assert library.search(like="table.stl")[0].name == "table-copy.stl"
    assert [{each.name for each in group} for group in library.duplicates()] == [TABLES]


def test_a_new_model_joins_the_stored_ones(library):
    mesh = shapeseek.File("bracket.stl", export(bracket(), "stl"))

    library.upload(mesh)

    assert library.search(mesh=mesh, lean=1)[0].name == "bracket.stl"
    assert library.remove(["bracket.stl"]) == ["bracket.stl"]
