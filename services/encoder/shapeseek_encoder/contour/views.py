"""The cameras from which a mesh is drawn."""

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.parameters.contour import ContourParameters
from shapeseek_encoder.distinct import distinct_views
from shapeseek_encoder.rendering.cameras import camera

_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)
_X_UP = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]], np.float32)
_SAME_CAMERA = 0.998  # As unit vectors of nine numbers: a turn of about 4 degrees.


def ring(count: int, elevation: float, *, shift: float = 0) -> Floats:
    """Cameras (count, 3, 3) evenly around Y, starting `shift` of a step from the front."""
    return np.array([camera(360 * (step + shift) / count, elevation) for step in range(count)])


_GRID = np.vstack([ring(18, elevation) for elevation in range(-80, 81, 20)])

# People draw things from level or a little above. The shifts put a symmetric model's mirror
# images between its views, so a mirrored sketch halves the spacing for nothing.
_USUAL = np.vstack([ring(16, 0), ring(20, 12, shift=0.25), ring(20, 25, shift=0.75), ring(8, 45)])

# Rings from below serve a model that is upside down, together with a sketch turned by half.
_UNUSUAL = np.vstack(
    [ring(8, -20), ring(12, 0) @ _Z_UP, ring(16, 20) @ _Z_UP, ring(8, -20) @ _Z_UP]
    + [ring(8, elevation) @ _X_UP for elevation in (0, 20, -20)]
)


def view_cameras(parameters: ContourParameters, pose: Floats | None = None) -> Floats:
    """Cameras (V, 3, 3) in the mesh's frame. `pose` (3, 3) is a guess that stands it upright.

    Guesses and files are both wrong at times, so the usual views are taken around each one's up.
    """
    if parameters.views == "grid":
        return _GRID
    guessed = [] if pose is None else [(_USUAL @ pose).astype(np.float32)]
    cameras = np.vstack([*guessed, _USUAL, _UNUSUAL])
    return cameras[distinct_views(cameras.reshape(-1, 9) / np.sqrt(3), similarity=_SAME_CAMERA)]
