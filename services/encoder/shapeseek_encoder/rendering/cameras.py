"""Cameras: (3, 3) rotations whose rows point right, up and towards the viewer. Y is up."""

import numpy as np

from shapeseek.arrays import Floats


def camera(azimuth: float, elevation: float) -> Floats:
    """The upright camera at these angles in degrees. (0, 0) looks from +Z and (90, 0) from +X."""
    around, above = np.radians([azimuth, elevation])
    right = np.array([np.cos(around), 0, -np.sin(around)])
    towards = np.array(
        [np.sin(around) * np.cos(above), np.sin(above), np.cos(around) * np.cos(above)]
    )
    return np.array([right, np.cross(towards, right), towards], np.float32)
