import numpy as np
import pytest

from shapeseek_encoder.rendering.cameras import camera


@pytest.mark.parametrize(
    ("azimuth", "elevation", "rows"),
    [
        (0, 0, np.eye(3)),
        (90, 0, [[0, 0, -1], [0, 1, 0], [1, 0, 0]]),
        (0, 90, [[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    ],
)
def test_front_side_and_top(azimuth, elevation, rows):
    np.testing.assert_allclose(camera(azimuth, elevation), rows, atol=1e-6)


def test_every_camera_is_a_level_rotation():
    for azimuth, elevation in np.random.default_rng(0).uniform(-90, 90, (20, 2)) * (2, 1):
        rotation = camera(azimuth, elevation)
        np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-6)
        assert np.linalg.det(rotation) == pytest.approx(1)
        assert rotation[0, 1] == 0
