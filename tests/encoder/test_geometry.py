import numpy as np
import pytest
import trimesh

from shapeseek_encoder import geometry
from shapeseek_encoder.geometry import FACE_BUDGET, face_areas, prepare
from shapeseek_encoder.subjects import Mesh
from tests.support.shapes import prepared

RED, BLUE = (255, 0, 0), (0, 0, 255)


def two_coloured_ball(subdivisions):
    ball = trimesh.creation.icosphere(subdivisions)
    colours = np.where(ball.triangles_center[:, 1:2] > 0, RED, BLUE).astype(np.uint8)
    return Mesh(ball.vertices, ball.faces, colours)


def test_face_areas_match_trimesh():
    cone = trimesh.creation.cone(1, 3)
    areas = face_areas(np.array(cone.vertices), np.array(cone.faces))
    np.testing.assert_allclose(areas, cone.area_faces)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 1e-3), (1e4, -5e8)])
def test_any_size_and_place_ends_in_the_unit_ball(scale, offset):
    box = trimesh.creation.box((2, 4, 4))
    mesh = prepare(Mesh(box.vertices * scale + offset, box.faces))
    assert mesh.vertices.dtype == np.float32
    np.testing.assert_allclose(np.abs(mesh.vertices), [[1 / 3, 2 / 3, 2 / 3]] * 8, atol=1e-5)


def test_a_double_sided_soup_is_welded():
    corners = trimesh.creation.box().triangles
    soup = np.vstack([corners, corners[:, ::-1]]).reshape(-1, 3)
    mesh = prepare(Mesh(soup, np.arange(72).reshape(-1, 3)))
    assert (len(mesh.vertices), len(mesh.faces)) == (8, 12)


def test_a_far_speck_and_an_unused_vertex_are_dropped():
    box = trimesh.creation.box()
    vertices = np.vstack([box.vertices, 1e4 + 0.01 * np.eye(3), [[-1e9, 0, 0]]])
    mesh = prepare(Mesh(vertices, np.vstack([box.faces, [[8, 9, 10]]])))
    np.testing.assert_allclose(np.abs(mesh.vertices), np.full((8, 3), 3**-0.5), atol=1e-6)


def test_a_distant_part_of_real_size_stays():
    other = trimesh.creation.box((0.5, 0.5, 0.5)).apply_translation((30, 0, 0))
    assert len(prepared(trimesh.creation.box() + other).faces) == 24


def test_a_triangle_thinner_than_the_weld_stays():
    mesh = prepare(Mesh(np.array([[0, 0, 0], [1, 0, 0], [1, 1e-9, 0]]), np.array([[0, 1, 2]])))
    assert len(mesh.faces) == 1
    assert np.ptp(mesh.vertices[:, 0]) == pytest.approx(2)


@pytest.mark.parametrize("collapsible", [400_000, 30_000], ids=["collapsed", "snapped first"])
def test_a_dense_mesh_keeps_its_shape_and_colours(monkeypatch, collapsible):
    monkeypatch.setattr(geometry, "_COLLAPSIBLE_FACES", collapsible)
    mesh = prepare(two_coloured_ball(6))
    assert FACE_BUDGET / 4 < len(mesh.faces) <= FACE_BUDGET
    np.testing.assert_allclose(np.linalg.norm(mesh.vertices, axis=1), 1, atol=0.01)
    heights = mesh.vertices[mesh.faces][..., 1].mean(axis=1)
    assert (mesh.colours[heights > 0.05] == RED).all()
    assert (mesh.colours[heights < -0.05] == BLUE).all()


def test_decimation_does_not_eat_loose_sheets():
    random = np.random.default_rng(0)
    leaves = random.uniform(-1, 1, (15_000, 1, 3)) + 0.05 * np.array(
        [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
    )
    faces = (4 * np.arange(15_000)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    assert len(prepare(Mesh(leaves.reshape(-1, 3), faces)).faces) == 30_000
