"""The cameras from which a mesh is drawn."""

from functools import cache

import numpy as np

from shapeseek.arrays import Floats
from shapeseek_encoder.rendering.cameras import camera

_Y_UP = np.eye(3)
_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
_X_UP = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])

# Pose, elevation and number of azimuths. People draw things from level or a little above. The
# ring below serves a model that is upside down, together with a sketch turned by half.
_ANY_UP_RINGS = (
    (_Y_UP, 0, 12),
    (_Y_UP, 20, 16),
    (_Y_UP, 45, 8),
    (_Y_UP, -20, 8),
    (_Z_UP, 0, 12),
    (_Z_UP, 20, 16),
    (_Z_UP, -20, 8),
    (_X_UP, 0, 12),
    (_X_UP, 20, 12),
    (_X_UP, -20, 12),
)


@cache
def view_cameras(views: str) -> Floats:
    """The cameras (V, 3, 3) of one of `ContourParameters.views`."""
    rings = (
        [(_Y_UP, elevation, 18) for elevation in range(-80, 81, 20)]
        if views == "grid"
        else _ANY_UP_RINGS
    )
    return np.array(
        [
            camera(360 * step / count, elevation) @ pose
            for pose, elevation, count in rings
            for step in range(count)
        ],
        np.float32,
    )
