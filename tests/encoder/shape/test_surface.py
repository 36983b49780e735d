import numpy as np
import pytest
import trimesh

from shapeseek_encoder.shape.nearest import NearestPoints
from shapeseek_encoder.shape.surface import Surface
from tests.support.shapes import lump, prepared


def test_the_moments_of_a_cube_are_exact_however_it_is_meshed():
    cube = trimesh.creation.box((2, 2, 2)).subdivide(face_index=[0, 1, 5])
    surface = Surface.of(prepared(cube))
    # On the cube [-1, 1]³ the mean of x² is (2 + 4/3) / 6, so the mean squared radius is 5/3.
    np.testing.assert_allclose(np.abs(surface.vertices).max(axis=1), (3 / 5) ** 0.5, rtol=1e-6)
    np.testing.assert_allclose(surface.covariance, np.eye(3) / 3, atol=1e-6)


def test_samples_lie_on_the_surface_and_have_its_moments():
    surface = Surface.of(prepared(lump()))
    points = surface.sample(5000)
    assert NearestPoints(surface.triangles).distances(points).max() < 1e-9
    np.testing.assert_allclose(points.T @ points / 5000, surface.covariance, atol=5e-3)


@pytest.mark.parametrize("count", [1, 128, 300])
def test_nearest_points_agree_with_trying_every_triangle(count):
    random = np.random.default_rng(count)
    triangles = random.normal(size=(count, 1, 3)) + 0.3 * random.normal(size=(count, 3, 3))
    points = random.normal(size=(50, 3))
    for point, found in zip(points, NearestPoints(triangles).to(points), strict=True):
        each = trimesh.triangles.closest_point(triangles, np.tile(point, (count, 1)))
        np.testing.assert_allclose(found, each[np.linalg.norm(each - point, axis=1).argmin()])


def test_a_triangle_without_area_is_a_line():
    line = np.array([[(0, 0, 0), (2, 0, 0), (2, 0, 0)]], float)
    assert NearestPoints(line).to(np.array([(1.0, 5, 0)])).tolist() == [[1, 0, 0]]
