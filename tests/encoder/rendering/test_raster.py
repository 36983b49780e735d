import numpy as np
import pytest

from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.raster import BACKGROUND, project, rasterise
from shapeseek_encoder.subjects import Mesh


def cast_rays(triangles, size):
    """The nearest triangle at each pixel and its nearness, by barycentric coordinates."""
    rows, columns = np.mgrid[:size, :size]
    pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1)
    depths = []
    for corners in triangles:
        weights = pixels @ np.linalg.inv(np.column_stack([corners[:, :2], np.ones(3)]))
        depths.append(np.where((weights >= 0).all(axis=-1), weights @ corners[:, 2], -np.inf))
    nearness = np.max(depths, axis=0)
    return np.where(np.isinf(nearness), BACKGROUND, np.argmax(depths, axis=0)), nearness


@pytest.mark.parametrize("size", [64, 75])  # rows that start on a block of pixels, and that do not
@pytest.mark.parametrize("seed", range(5))
def test_crossing_triangles_match_ray_casting(seed, size):
    triangles = np.random.default_rng(seed).uniform(1, size - 2, (8, 3, 3)).astype(np.float32)
    points = np.ascontiguousarray(triangles.reshape(-1, 3).T)
    seen, nearness = rasterise(points, np.arange(24, dtype=np.int32).reshape(-1, 3), size)
    expected, expected_nearness = cast_rays(triangles, size)
    assert np.mean(seen == expected) > 0.995
    agreed = (seen == expected) & (seen != BACKGROUND)
    np.testing.assert_allclose(nearness[agreed], expected_nearness[agreed], atol=0.01)


def test_a_view_is_centred_and_fills_the_frame_with_y_up():
    mesh = Mesh(np.float32([[5, 5, 0], [7, 5, 0], [5, 9, 0]]), np.int32([[0, 1, 2]]))
    points = project(mesh, camera(0, 0), 101)
    np.testing.assert_allclose(points[:2].T, [[27.5, 95], [72.5, 95], [27.5, 5]], atol=1e-4)
