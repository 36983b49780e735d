"""The client on the real services."""

import io

import pytest
from PIL import Image

import shapeseek
from shapeseek import File, Filter, Query, local
from shapeseek.client import services
from shapeseek.errors import InvalidInputError, LibraryStateError, NotFoundError
from shapeseek_app.demo import sketch

CHAIR, GEAR, MUG = "objects/chair-01.stl", "parts/gear-01.stl", "objects/mug-01.stl"


def names(hits):
    return [hit.name for hit in hits]


def test_a_sketch_ranks_alike_in_every_form(demo_library, demo_models, tmp_path):
    (path := tmp_path / "gear.png").write_bytes(sketch("gear"))

    hits = demo_library.search(sketch=path, top=100)

    assert (hits[0].name, hits[0].path, len(hits)) == (GEAR, str(demo_models / GEAR), 24)
    assert demo_library.search(sketch=sketch("gear")) == hits[:10]
    assert demo_library.search(sketch=Image.open(path)) == hits[:10]
    last = list(demo_library.stream_search(Query(sketch=path)))[-1]
    assert (last.final, last) == (True, hits[:10])


def test_the_view_that_matched_can_be_pictured_and_finds_its_model(demo_library):
    [hit] = demo_library.search(sketch=sketch("gear"), top=1)
    drawing = demo_library.render_view(hit.name, hit.view, lines=True, size=200)

    assert Image.open(io.BytesIO(drawing)).size == (200, 200)
    assert demo_library.search(sketch=drawing)[0].name == hit.name


def test_a_mesh_finds_itself_whole_or_in_pieces(demo_library, demo_models, monkeypatch):
    hits = demo_library.search(mesh=demo_models / MUG)
    monkeypatch.setattr(services, "_SINGLE_MESSAGE_BYTES", 100)

    assert hits[0].name == MUG
    assert list(demo_library.stream_search(Query(mesh=demo_models / MUG))) == [hits]


def test_like_leaves_its_model_out_and_filters_apply(demo_library):
    hits = demo_library.search(like=GEAR, filters=Filter(folder="parts"), top=100)
    parts = names(demo_library.entries(Filter(folder="parts")))
    assert sorted(names(hits)) == [name for name in parts if name != GEAR]


def test_errors_arrive_as_their_own_kinds(demo_library):
    with pytest.raises(InvalidInputError, match="blank"):
        demo_library.search(sketch=Image.new("L", (64, 64), "white"))
    with pytest.raises(NotFoundError):
        demo_library.search(like="nowhere.stl")
    with pytest.raises(LibraryStateError, match="full"):
        demo_library.search(text="chair")


def test_tiny_libraries_answer_and_outlive_their_server(empty_folder, demo_models, monkeypatch):
    with shapeseek.open(empty_folder, preset="classic") as library:
        assert library.search(sketch=sketch("gear")) == []

        library.add(demo_models / MUG)
        assert names(library.search(sketch=sketch("gear"))) == ["mug-01.stl"]
        assert library.search(like="mug-01.stl") == []

        library.add([demo_models / CHAIR, demo_models / GEAR])
        hits = library.search(sketch=sketch("gear"))
        assert (hits[0].name, len(hits)) == ("gear-01.stl", 3)

        library.upload(File("copy.stl", (demo_models / MUG).read_bytes()))
        [group] = library.duplicates()
        assert (sorted(names(group)), group[1].differences) == (
            ["copy.stl", "mug-01.stl"],
            ("identical",),
        )

        local.stop(empty_folder)
        monkeypatch.setattr(services, "_REATTACH_AFTER_SECONDS", 0)
        assert library.info().models == 4


def test_a_good_hit_that_the_filter_leaves_out_costs_no_place(demo_library):
    good = ["objects/chair-01.stl", "objects/table-01.stl"]
    only = shapeseek.Filter(folder="parts")
    hits = demo_library.search(like="parts/gear-01.stl", good=good, filters=only, top=3)
    assert [hit.name.split("/")[0] for hit in hits] == ["parts"] * 3
