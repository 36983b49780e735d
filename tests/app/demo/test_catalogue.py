import numpy as np
import pytest
import trimesh

from shapeseek_app import demo


@pytest.mark.parametrize("kind", demo.KINDS)
def test_models_are_closed_solids_that_differ(kind):
    first, second = (mesh for _, _, mesh in demo.generate(2, kinds=[kind]))
    for mesh in first, second:
        assert mesh.is_volume
    assert first.area != pytest.approx(second.area)


def test_a_name_and_a_seed_fix_the_shape():
    def mug(seed, kinds):
        return {name: mesh for name, _, mesh in demo.generate(4, seed, kinds)}["mug-02"].vertices

    assert np.array_equal(mug(7, ["mug"]), mug(7, ["gear", "mug"]))
    assert not np.array_equal(mug(7, ["mug"]), mug(8, ["mug"]))


@pytest.mark.parametrize("teeth", [8, 20, 21])
def test_a_gear_has_its_teeth_and_one_hole(teeth):
    gear = demo.spur_gear(teeth)
    radii = np.hypot(gear.vertices[:, 0], gear.vertices[:, 2])
    assert np.isclose(radii, radii.max()).sum() == 4 * teeth
    assert gear.euler_number == 0


def test_writing_models_again_leaves_the_files_alone(tmp_path):
    paths = demo.write_models(tmp_path, 2, kinds=["chair", "gear"])
    times = [path.stat().st_mtime_ns for path in paths]
    demo.write_models(tmp_path, 2, kinds=["chair", "gear"])

    assert paths == [tmp_path / "objects/chair-01.stl", tmp_path / "parts/gear-01.stl"]
    assert [path.stat().st_mtime_ns for path in paths] == times
    assert trimesh.load_mesh(paths[0]).extents.argmax() == 1
