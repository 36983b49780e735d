"""Duplicates, from files in a folder to named groups."""

import os
from unittest.mock import Mock

import pytest
import trimesh

import shapeseek
from shapeseek import local
from shapeseek.v1 import indexer_pb2
from shapeseek_app.demo import spur_gear
from shapeseek_ranker.duplicates import _likely_originals
from tests.support.shapes import disguised, lump

MANY = 20  # more than one list of candidates holds


@pytest.fixture(scope="module")
def groups(tmp_path_factory):
    """Each group as {name: differences}, by the name of its first member."""
    models, folder = tmp_path_factory.mktemp("models"), tmp_path_factory.mktemp("library")
    files = {
        "a.stl": lump(),
        "copy.stl": lump(),
        "exported.obj": lump(),
        "moved.stl": lump().apply_translation((0, 5, 0)),
        "inches.stl": lump().apply_scale(1 / 25.4),
        "turned.ply": lump().apply_transform(trimesh.transformations.rotation_matrix(1, (1, 2, 3))),
        "left.stl": lump().apply_scale((-1, 1, 1)),
        "light.stl": lump().simplify_quadric_decimation(0.5),
        "disguised.glb": disguised(lump(2), mirrored=True),
        # Too unlike each other, but each is close enough to the coarse ring.
        "ring a.stl": trimesh.creation.annulus(2, 4, 10, sections=64),
        "ring b.stl": trimesh.creation.annulus(2, 4, 10.2, sections=64).apply_scale(3),
        "ring coarse.stl": trimesh.creation.annulus(2, 4, 10.1, sections=20).apply_scale(2),
        "gear 20.stl": spur_gear(20),
        "gear 21.stl": spur_gear(21),
        **{
            f"brick {n:02}.stl": trimesh.creation.box((1, 2, 3)).apply_translation((n, 0, 0))
            for n in range(MANY)
        },
    }
    for name, mesh in files.items():
        mesh.export(models / name)
    os.link(models / "gear 20.stl", models / "link to gear.stl")
    try:
        with shapeseek.open(folder, preset="classic") as library:
            assert library.duplicates() == []
            library.add(models)
            found = library.duplicates()
    finally:
        local.stop(folder)
    return {group[0].name: {each.name: list(each.differences) for each in group} for group in found}


def test_each_copy_is_named_for_how_it_differs(groups):
    assert groups["a.stl"] == {
        "a.stl": [],
        "copy.stl": ["identical"],
        "exported.obj": ["re-exported"],
        "moved.stl": ["moved"],
        "inches.stl": ["scaled"],
        "turned.ply": ["rotated"],
        "left.stl": ["mirrored"],
        "light.stl": ["remeshed"],
        "disguised.glb": ["rotated", "scaled", "mirrored", "remeshed"],
    }


def test_many_copies_make_one_group(groups):
    assert list(groups["brick 00.stl"].values()) == [[]] + [["moved"]] * (MANY - 1)


def test_a_copy_of_a_copy_joins_the_group(groups):
    assert groups["ring a.stl"].keys() == {"ring a.stl", "ring b.stl", "ring coarse.stl"}
    assert "scaled" in groups["ring a.stl"]["ring b.stl"]


def test_similar_gears_and_a_link_to_one_are_not_duplicates(groups):
    assert groups.keys() == {"a.stl", "brick 00.stl", "ring a.stl"}


def test_only_a_coarse_mesh_looks_among_those_of_twice_its_triangles():
    indexer, probe = Mock(), indexer_pb2.Probe()
    indexer.FindCandidates.return_value = indexer_pb2.FindCandidatesResponse(
        lists=[indexer_pb2.Candidates(contents=["original"])]
    )
    assert not _likely_originals(indexer, probe, 5_000)
    assert list(_likely_originals(indexer, probe, 100)) == ["original"]
    wanted = indexer.FindCandidates.call_args.args[0].filter
    assert 100 < wanted.min_triangles < 200 < wanted.max_triangles < 300
