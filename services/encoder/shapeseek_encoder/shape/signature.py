"""A short key that is nearly the same for every copy of a shape.

The descriptor is the energy of the surface in each spherical harmonic degree on each of a few
concentric shells (Kazhdan, Funkhouser and Rusinkiewicz 2003, "Rotation invariant spherical
harmonic representation of 3D shape descriptors"). It departs from the paper in taking soft shells
over surface samples, not voxels.

All such descriptors point much the same way, and int8 would blur them together. So the key is
their random Fourier features (Rahimi and Recht 2007): the dot product of two keys is about
exp(−d² / 2σ²) for descriptors a distance d apart.
"""

import numpy as np

from shapeseek.arrays import Floats, unit_rows
from shapeseek.features import ViewVectors
from shapeseek_encoder.shape.surface import Surface
from shapeseek_encoder.subjects import Mesh

# Libraries store keys, so changing any of these needs a new library format.
_SAMPLES = 6000
_SHELL_RADII = np.array([0.3, 0.6, 0.85, 1.1, 1.4, 1.8])
_SHELL_WIDTH = 0.2
_DEGREES = 9
_BANDWIDTH = 0.25
_FREQUENCIES = 64

# Unlike a Generator, RandomState promises the same numbers in every release of NumPy.
_WAVES = np.random.RandomState(0).standard_normal((len(_SHELL_RADII) * _DEGREES, _FREQUENCIES))


def signature(mesh: Mesh) -> ViewVectors:
    """Return the one (1, 128) key of a mesh from `geometry.prepare`."""
    phases = shell_energies(Surface.of(mesh).sample(_SAMPLES)).ravel() @ _WAVES / _BANDWIDTH
    key = unit_rows(np.concatenate([np.cos(phases), np.sin(phases)])[None]).astype(np.float32)
    return ViewVectors(vectors=key, keys=key)


def shell_energies(points: Floats) -> Floats:
    """Return (shells, degrees) for (N, 3) points around the origin.

    An entry is the root of the mean of wᵢ wⱼ Pₗ(cos γᵢⱼ) over all pairs of points, where w is a
    point's weight on the shell, Pₗ a Legendre polynomial and γ the angle at the origin.
    """
    radii = np.linalg.norm(points, axis=1)
    weights = np.exp(-0.5 * ((radii - _SHELL_RADII[:, None]) / _SHELL_WIDTH) ** 2) / len(points)
    x, y, z = unit_rows(points).T
    energies = np.zeros((len(_SHELL_RADII), _DEGREES))
    sectoral = np.ones(len(points), complex)
    for order in range(_DEGREES):
        # Schmidt's semi-normalised harmonics, by the recurrence over the degree.
        before, harmonic = np.zeros_like(sectoral), sectoral
        for degree in range(order, _DEGREES):
            moments = weights @ harmonic.view(float).reshape(-1, 2)
            energies[:, degree] += (moments**2).sum(axis=1) * (2 if order else 1)
            following = (2 * degree + 1) * z * harmonic - np.sqrt(degree**2 - order**2) * before
            before, harmonic = harmonic, following * ((degree + 1) ** 2 - order**2) ** -0.5
        sectoral = sectoral * (x + 1j * y) * np.sqrt((2 * order + 1) / (2 * order + 2))
    return np.sqrt(energies)
