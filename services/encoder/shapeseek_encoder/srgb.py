"""The sRGB transfer function (IEC 61966-2-1). Meshes hold sRGB, and glTF holds linear light."""

import numpy as np

from shapeseek.arrays import Floats


def to_srgb(linear: Floats) -> Floats:
    """Encode light in [0, 1]."""
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_linear(srgb: Floats) -> Floats:
    """Decode values in [0, 1]."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
