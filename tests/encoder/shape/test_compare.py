import numpy as np
import pytest
import trimesh
from trimesh.creation import annulus, box, cylinder, icosphere

from shapeseek_app.demo import generate, spur_gear
from shapeseek_encoder.shape.compare import compare
from tests.support.shapes import disguised, lump, prepared, with_studs


def marked_gear():
    gear = spur_gear(24)
    return with_studs(gear, gear.vertices[0] * 0.9, size=0.03 * gear.scale)


SYMMETRIC = {
    "cube": box,
    "ball": lambda: icosphere(2),
    "cylinder": lambda: cylinder(1, 1.7),
    "washer": lambda: annulus(0.5, 1, 0.1),
    "gear": lambda: spur_gear(20),
    "flat square": lambda: trimesh.Trimesh(
        [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2), (0, 2, 3)]
    ),
}
NEARLY_SYMMETRIC = {
    "gear with a mark": marked_gear,
    "cube with studs": lambda: with_studs(box(), (0.52, 0.1, 0.3), (0.2, 0.52, 0)),
}
SIMILAR = {
    "gears of 20 and 21 teeth": lambda: (spur_gear(20), spur_gear(21)),
    "gears of 60 and 61 teeth": lambda: (spur_gear(60), spur_gear(61)),
    "gears, one subdivided": lambda: (spur_gear(20), spur_gear(21).subdivide()),
    "large gears, both subdivided": lambda: (
        spur_gear(40).subdivide(),
        spur_gear(41).subdivide(),
    ),
    "spacers of 10 and 11 mm": lambda: (annulus(2, 4, 10), annulus(2, 4, 11)),
    "washers with holes of 5 and 5.3 mm": lambda: (annulus(2.5, 5, 1), annulus(2.65, 5, 1)),
    "plate with one stud more": lambda: (
        box((2, 1, 0.1)),
        with_studs(box((2, 1, 0.1)), (0, 0, 0.07)),
    ),
    "hexagonal and round rods": lambda: (cylinder(1, 3, sections=6), cylinder(1, 3, sections=14)),
    "stretched by 3%": lambda: (lump(), lump().apply_scale((1, 1.03, 1))),
    "cube and ball": lambda: (box(), icosphere(2)),
}


def match(first, second):
    return compare(prepared(first), prepared(second))


def how(first, second):
    found = match(first, second)
    return {name for name in ("rotated", "mirrored", "remeshed") if getattr(found, name)}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda mesh: mesh.apply_scale(25.4).apply_translation((9, 9, 9)), set()),
        (lambda mesh: mesh.apply_scale((1, -1, 1)), {"mirrored"}),
        (lambda mesh: mesh.subdivide(), {"remeshed"}),
        (lambda mesh: mesh.simplify_quadric_decimation(0.5), {"remeshed"}),
        (lambda _: lump(4), {"remeshed"}),
        (disguised, {"rotated"}),
        (lambda mesh: disguised(mesh, mirrored=True), {"rotated", "mirrored"}),
        (lambda _: disguised(lump(2), mirrored=True), {"rotated", "mirrored", "remeshed"}),
    ],
)
def test_a_copy_is_found_and_described_from_either_side(change, expected):
    assert how(lump(), change(lump())) == how(change(lump()), lump()) == expected


@pytest.mark.parametrize("shape", SYMMETRIC)
def test_a_symmetric_shape_is_found_in_any_pose_and_is_not_called_mirrored(shape):
    mesh = SYMMETRIC[shape]()
    assert how(mesh, mesh.copy().apply_translation((1, 2, 3))) == set()
    assert how(mesh, disguised(mesh, mirrored=True)) == {"rotated"}
    assert how(disguised(mesh, 1), disguised(mesh.subdivide(), 2)) == {"rotated", "remeshed"}


@pytest.mark.parametrize("shape", NEARLY_SYMMETRIC)
@pytest.mark.parametrize("seed", range(3))
def test_a_small_feature_settles_the_pose(shape, seed):
    mesh = NEARLY_SYMMETRIC[shape]()
    assert match(mesh, disguised(mesh.subdivide(), seed, mirrored=seed == 1))


def test_small_features_tell_left_from_right():
    mesh = NEARLY_SYMMETRIC["cube with studs"]()
    assert how(mesh, disguised(mesh, mirrored=True)) == {"rotated", "mirrored"}


def test_two_tessellations_of_one_curved_part_match():
    assert match(annulus(2, 4, 10, sections=24), disguised(annulus(2, 4, 10, sections=100)))


def test_dense_meshes_are_not_called_remeshed_for_their_previews():
    assert how(lump(5), disguised(lump(5))) == {"rotated"}


def test_an_open_mesh_that_decimation_cost_a_sheet_is_a_copy():
    fin = trimesh.Trimesh([(0, 0, 0.7), (0.5, 0, 0.7), (0, 0, 1.4)], [(0, 1, 2)])
    assert how(lump() + fin, lump().simplify_quadric_decimation(0.5)) == {"remeshed"}


def test_a_sliver_that_only_one_mesh_kept_is_no_difference():
    hair = trimesh.Trimesh([(0, 0, 0.5), (1e-4, 0, 0.5), (0, 0, 1.2)], [(0, 1, 2)])
    assert match(lump() + hair, lump())


@pytest.mark.parametrize("pair", SIMILAR)
def test_similar_parts_stay_apart(pair):
    first, second = SIMILAR[pair]()
    assert match(first, disguised(second)) is None


def test_the_box_ratio_is_that_of_the_turned_copy_at_equal_size():
    turn = trimesh.transformations.rotation_matrix(np.pi / 4, (0, 0, 1))
    turned = box().apply_transform(turn).apply_scale(7)
    assert match(box(), turned).box_ratio == pytest.approx((5 / 3) ** 0.5, rel=1e-4)


def test_generated_models_match_their_own_copies():
    for seed, (name, _, mesh) in enumerate(generate(6)):
        assert match(mesh, disguised(mesh, seed, mirrored=seed % 2 == 1)), name
