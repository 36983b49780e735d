"""A mesh as points spread evenly over its surface, which turn with the mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from shapeseek.arrays import Floats
from shapeseek_encoder.geometry import face_areas
from shapeseek_encoder.rendering.raster import face_normals
from shapeseek_encoder.subjects import Mesh

_POINTS = 6000
_MIRROR_TOLERANCE = 0.03  # Of the points' root mean square radius.


@dataclass(frozen=True)
class Surface:
    """Points (N, 3) in random order, centred and of mean square radius 1, and normals (N, 3)."""

    points: Floats
    normals: Floats
    vertices: Floats

    def symmetry(self, axis: Floats) -> float:
        """From 0 to 1: how much of the surface meets itself when mirrored along a unit axis."""
        mirror = np.eye(3) - 2 * np.outer(axis, axis)
        points, normals = self.points[:400] @ mirror, self.normals[:400] @ mirror
        distances, nearest = self._tree.query(points, k=3, distance_upper_bound=0.15)
        found, nearest = np.isfinite(distances), nearest % len(self.points)
        heights = np.einsum("nki,ni->nk", self.points[nearest] - points[:, None], normals)
        parallel = np.einsum("nki,ni->nk", self.normals[nearest], normals) ** 8
        agreement = found * parallel * np.exp(-((heights / _MIRROR_TOLERANCE) ** 2))
        return float(agreement.max(axis=1).mean())

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)


def sample_surface(mesh: Mesh) -> Surface:
    """Sample by area, the same way on every call."""
    random = np.random.default_rng(0)
    area_so_far = np.cumsum(face_areas(mesh.vertices, mesh.faces))
    steps = (random.permutation(_POINTS) + 0.5) / _POINTS
    faces = np.searchsorted(area_so_far, steps * area_so_far[-1])
    shares = random.dirichlet(np.ones(3), _POINTS)
    points = np.einsum("nc,nci->ni", shares, mesh.vertices[mesh.faces[faces]])
    centre = points.mean(axis=0)
    radius = max(np.sqrt(3 * np.mean((points - centre) ** 2)), 1e-12)
    normals = face_normals(Mesh(mesh.vertices, mesh.faces[faces])).astype(float)
    return Surface((points - centre) / radius, normals, (mesh.vertices - centre) / radius)
