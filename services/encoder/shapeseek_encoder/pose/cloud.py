"""A mesh as points spread evenly over its surface, which turn with the mesh."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from shapeseek.arrays import Floats
from shapeseek_encoder.rendering.raster import face_normals
from shapeseek_encoder.shape.surface import Surface
from shapeseek_encoder.subjects import Mesh

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_POINTS = 6000
_MIRRORED_POINTS = 400
# A mirrored point looks this far for neighbours, and lies this close to the plane of a match.
# Lengths are in root-mean-square radii of the surface.
_MIRROR_REACH = 0.15
_MIRROR_TOLERANCE = 0.03


@dataclass(frozen=True)
class Cloud:
    """Points (N, 3) of a surface and their normals (N, 3). Any first few are a fair sample too."""

    surface: Surface
    points: Floats
    normals: Floats
    _symmetries: dict[bytes, float] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        """Sample by area, the same way on every call."""
        surface, random = Surface.of(mesh), np.random.default_rng(0)
        steps = (random.permutation(_POINTS) + 0.5) / _POINTS
        faces = np.searchsorted(surface.shares.cumsum(), steps)
        corner_shares = random.dirichlet(np.ones(3), _POINTS)
        points = np.einsum("nc,nci->ni", corner_shares, surface.triangles[faces])
        normals = face_normals(Mesh(mesh.vertices, mesh.faces[faces]))
        return cls(surface, points, normals.astype(float))

    def symmetry(self, axis: Floats) -> float:
        """From 0 to 1: how much of the surface meets itself when mirrored along a unit axis."""
        mirror = np.eye(3) - 2 * np.outer(axis, axis)
        if (key := mirror.tobytes()) not in self._symmetries:
            self._symmetries[key] = self._agreement(mirror)
        return self._symmetries[key]

    def _agreement(self, mirror: Floats) -> float:
        points = self.points[:_MIRRORED_POINTS] @ mirror
        normals = self.normals[:_MIRRORED_POINTS] @ mirror
        distances, nearest = self._tree.query(points, k=3, distance_upper_bound=_MIRROR_REACH)
        found, nearest = np.isfinite(distances), nearest % len(self.points)
        heights = np.einsum("nki,ni->nk", self.points[nearest] - points[:, None], normals)
        parallel = np.abs(np.einsum("nki,ni->nk", self.normals[nearest], normals)) ** 8
        agreement = found * parallel * np.exp(-np.minimum((heights / _MIRROR_TOLERANCE) ** 2, 50))
        return float(agreement.max(axis=1).mean())

    @cached_property
    def _tree(self) -> KDTree:
        from scipy.spatial import KDTree  # slow to import, and no sketch needs it

        return KDTree(self.points, balanced_tree=False)
